#include "backend/engine/plan_table.hpp"

#include <algorithm>

#include "support/error.hpp"
#include "support/log.hpp"

namespace cnocl {

SharedPlan& PlanTable::entry(const Algorithm& algorithm) {
    const auto found = std::ranges::find_if(plans_, [&](const auto& one) { return one.first == algorithm; });
    return found != plans_.end() ? found->second : plans_.emplace_back(algorithm, nullptr).second;
}

SharedPlan PlanTable::get(const Algorithm& algorithm) {
    std::unique_lock lock{mutex_};
    SharedPlan& stored = entry(algorithm);
    const bool is_new = !stored;
    if (is_new) stored = std::make_shared<const Plan>(planner_(algorithm));
    SharedPlan plan = stored;
    lock.unlock();

    if (plan->streams.empty()) throw Error{Status::bad_input, plan->summary};
    if (is_new) {
        if (!plan->summary.empty()) log::info("{}", plan->summary);
        for (const std::string& note : plan->notes) log::info("{}: {}", label_, note);
    }
    return plan;
}

void PlanTable::set(const Algorithm& algorithm, Plan plan) {
    const std::scoped_lock lock{mutex_};
    entry(algorithm) = std::make_shared<const Plan>(std::move(plan));
}

void PlanTable::replace(const Algorithm& algorithm, const SharedPlan& expected, SharedPlan plan) {
    const std::scoped_lock lock{mutex_};
    if (SharedPlan& stored = entry(algorithm); stored == expected) stored = std::move(plan);
}

}  // namespace cnocl
