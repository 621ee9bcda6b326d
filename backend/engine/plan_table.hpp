#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "backend/plan/plan.hpp"

namespace cnocl {

/// A plan never changes once it is shared.
using SharedPlan = std::shared_ptr<const Plan>;

/// Holds one card's planner, and the plan that it gave for each algorithm that has been used. Thread-safe.
class PlanTable {
public:
    PlanTable(std::string device_label, Planner planner)
        : label_{std::move(device_label)}, planner_{std::move(planner)} {}

    /// The plan is logged when it is first made. Throws as the planner does, and Error (bad_input) if the plan has no
    /// streams.
    [[nodiscard]] SharedPlan get(const Algorithm& algorithm);

    /// For plans that are only looked at, and so are neither logged nor kept.
    [[nodiscard]] Planner planner();

    /// Makes the plans again, and logs those that have changed. If the planner throws for one of the algorithms that
    /// have been used, so does this, and nothing changes.
    void set_planner(Planner planner);

private:
    using Entries = std::vector<std::pair<Algorithm, SharedPlan>>;

    void announce(const Plan& plan) const;

    const std::string label_;
    std::mutex mutex_;
    Planner planner_;
    Entries entries_;
};

}  // namespace cnocl
