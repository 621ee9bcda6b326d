#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "backend/plan/plan.hpp"
#include "support/error.hpp"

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

    /// A copy of that, or a plan with no streams where get() throws.
    [[nodiscard]] Plan get_or_empty(const Algorithm& algorithm);

    /// For plans that are only looked at, and so are neither logged nor kept.
    [[nodiscard]] Planner planner();

    /// Makes the plans again, and logs those that have changed. An algorithm that is in use and for which the planner
    /// throws keeps its streams, with the limits that `limits` gives. Returns what was thrown.
    std::vector<Error> set_planner(Planner planner, const std::function<RunLimits(const Algorithm&)>& limits = {});

private:
    using Entries = std::vector<std::pair<Algorithm, SharedPlan>>;

    void announce(const Plan& plan) const;

    const std::string label_;
    std::mutex mutex_;
    Planner planner_;
    Entries entries_;
};

}  // namespace cnocl
