#include "backend/engine/plan_table.hpp"

#include <algorithm>

#include "support/error.hpp"
#include "support/log.hpp"

namespace cnocl {

void PlanTable::announce(const Plan& plan) const {
    if (!plan.streams.empty() && !plan.summary.empty()) log::info("{}", plan.summary);
    for (const std::string& note : plan.notes) log::info("{}: {}", label_, note);
}

SharedPlan PlanTable::get(const Algorithm& algorithm) {
    std::unique_lock lock{mutex_};
    const auto found = std::ranges::find(entries_, algorithm, &Entries::value_type::first);
    const bool is_new = found == entries_.end();
    SharedPlan plan = is_new ? std::make_shared<const Plan>(planner_(algorithm)) : found->second;
    if (is_new) entries_.emplace_back(algorithm, plan);
    lock.unlock();

    if (plan->streams.empty()) throw Error{Status::bad_input, plan->summary};
    if (is_new) announce(*plan);
    return plan;
}

Planner PlanTable::planner() {
    const std::scoped_lock lock{mutex_};
    return planner_;
}

void PlanTable::set_planner(Planner planner) {
    std::vector<SharedPlan> changed;
    {
        const std::scoped_lock lock{mutex_};
        Entries entries = entries_;
        for (auto& [algorithm, plan] : entries) {
            const SharedPlan old = std::exchange(plan, std::make_shared<const Plan>(planner(algorithm)));
            if (plan->streams != old->streams || plan->limits != old->limits) changed.push_back(plan);
        }
        entries_ = std::move(entries);
        planner_ = std::move(planner);
    }
    for (const SharedPlan& plan : changed) announce(*plan);
}

}  // namespace cnocl
