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

/// For each algorithm on one device, the plan that is preferred and the one in use. They differ while recovery has
/// lowered the plan, or a tuner tries a candidate. Every change of plan goes through here. Thread-safe.
class PlanTable {
public:
    PlanTable(std::string device_label, Planner planner)
        : label_{std::move(device_label)}, planner_{std::move(planner)} {}

    /// The plan in use. At first it is the planner's, which is then logged. Throws as the planner does, and Error
    /// (bad_input) if the plan has no streams.
    [[nodiscard]] SharedPlan get(const Algorithm& algorithm);

    /// Null before the first get().
    [[nodiscard]] SharedPlan preferred(const Algorithm& algorithm);

    /// Makes it the preferred plan, and the one in use.
    void set(const Algorithm& algorithm, Plan plan);

    /// Sets the new planner's plans wherever they differ from the preferred ones, and logs them. If it throws for one
    /// of the algorithms that have been used, so does this, and nothing changes.
    void set_planner(Planner planner);

    /// Changes the plan in use, unless another has taken the place of `expected`. Null brings the preferred one back.
    void replace(const Algorithm& algorithm, const SharedPlan& expected, SharedPlan plan);

    /// Puts a tuner's candidate in use. False if the preferred plan is not `expected` any more, or has been lowered.
    [[nodiscard]] bool start_trial(const Algorithm& algorithm, const SharedPlan& expected, Plan candidate);

    /// Brings the preferred plan back, if a candidate is in use.
    void end_trial(const Algorithm& algorithm);

private:
    struct Entry {
        Algorithm algorithm;
        SharedPlan preferred;
        SharedPlan in_use;
    };

    [[nodiscard]] Entry& entry(const Algorithm& algorithm);
    void announce(const Plan& plan) const;

    const std::string label_;
    std::mutex mutex_;
    Planner planner_;
    std::vector<Entry> entries_;
};

}  // namespace cnocl
