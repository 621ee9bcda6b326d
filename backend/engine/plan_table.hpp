#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "backend/plan/plan.hpp"

namespace cnocl {

/// A plan never changes once it is shared, so a different pointer means a different plan.
using SharedPlan = std::shared_ptr<const Plan>;

/// The plan in use for each algorithm on one device. Every change of plan goes through here. Thread-safe.
class PlanTable {
public:
    PlanTable(std::string device_label, Planner planner)
        : label_{std::move(device_label)}, planner_{std::move(planner)} {}

    /// Until one is set, it is the planner's, which is then logged. Throws as the planner does, and Error (bad_input)
    /// if the plan has no streams.
    [[nodiscard]] SharedPlan get(const Algorithm& algorithm);

    void set(const Algorithm& algorithm, Plan plan);

    /// Like set(), unless another plan has taken the place of `expected`. With no plan, the planner's comes back.
    void replace(const Algorithm& algorithm, const SharedPlan& expected, SharedPlan plan);

private:
    [[nodiscard]] SharedPlan& entry(const Algorithm& algorithm);

    const std::string label_;
    const Planner planner_;
    std::mutex mutex_;
    std::vector<std::pair<Algorithm, SharedPlan>> plans_;
};

}  // namespace cnocl
