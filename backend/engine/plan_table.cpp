#include "backend/engine/plan_table.hpp"

#include <algorithm>

#include "backend/plan/host_batch.hpp"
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

Plan PlanTable::get_or_empty(const Algorithm& algorithm) {
    return plan_or_nothing([this](const Algorithm& each) { return *get(each); }, algorithm);
}

Planner PlanTable::planner() {
    const std::scoped_lock lock{mutex_};
    return planner_;
}

std::vector<Error> PlanTable::set_planner(Planner planner, const std::function<RunLimits(const Algorithm&)>& limits) {
    std::vector<Error> misfits;
    std::vector<SharedPlan> changed;
    std::unique_lock lock{mutex_};
    planner_ = std::move(planner);
    for (auto& [algorithm, plan] : entries_) {
        Plan next = *plan;
        try {
            next = planner_(algorithm);
        } catch (const Error& error) {
            misfits.push_back(error);
            if (limits) next.limits = limits(algorithm);
        }
        const SharedPlan old = std::exchange(plan, std::make_shared<const Plan>(std::move(next)));
        if (plan->streams != old->streams || plan->limits != old->limits) changed.push_back(plan);
    }
    lock.unlock();
    for (const SharedPlan& plan : changed) announce(*plan);
    return misfits;
}

}  // namespace cnocl
