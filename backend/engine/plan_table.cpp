#include "backend/engine/plan_table.hpp"

#include <algorithm>

#include "support/error.hpp"
#include "support/log.hpp"

namespace cnocl {

PlanTable::Entry& PlanTable::entry(const Algorithm& algorithm) {
    const auto found = std::ranges::find(entries_, algorithm, &Entry::algorithm);
    return found != entries_.end() ? *found : entries_.emplace_back(Entry{algorithm});
}

void PlanTable::announce(const Plan& plan) const {
    if (!plan.summary.empty()) log::info("{}", plan.summary);
    for (const std::string& note : plan.notes) log::info("{}: {}", label_, note);
}

SharedPlan PlanTable::get(const Algorithm& algorithm) {
    std::unique_lock lock{mutex_};
    Entry& stored = entry(algorithm);
    const bool is_new = !stored.preferred;
    if (is_new) stored.in_use = stored.preferred = std::make_shared<const Plan>(planner_(algorithm));
    SharedPlan plan = stored.in_use;
    lock.unlock();

    if (plan->streams.empty()) throw Error{Status::bad_input, plan->summary};
    if (is_new) announce(*plan);
    return plan;
}

SharedPlan PlanTable::preferred(const Algorithm& algorithm) {
    const std::scoped_lock lock{mutex_};
    return entry(algorithm).preferred;
}

void PlanTable::set(const Algorithm& algorithm, Plan plan) {
    const std::scoped_lock lock{mutex_};
    Entry& stored = entry(algorithm);
    stored.in_use = stored.preferred = std::make_shared<const Plan>(std::move(plan));
}

void PlanTable::set_planner(Planner planner) {
    std::vector<SharedPlan> changed;
    {
        const std::scoped_lock lock{mutex_};
        std::vector<Entry> entries = entries_;
        for (Entry& each : entries) {
            if (!each.preferred) continue;
            const auto plan = std::make_shared<const Plan>(planner(each.algorithm));
            if (!plan->runs_like(*each.preferred)) each.in_use = each.preferred = changed.emplace_back(plan);
        }
        entries_ = std::move(entries);
        planner_ = std::move(planner);
    }
    for (const SharedPlan& plan : changed) announce(*plan);
}

void PlanTable::replace(const Algorithm& algorithm, const SharedPlan& expected, SharedPlan plan) {
    const std::scoped_lock lock{mutex_};
    Entry& stored = entry(algorithm);
    if (stored.in_use == expected) stored.in_use = plan ? std::move(plan) : stored.preferred;
}

bool PlanTable::start_trial(const Algorithm& algorithm, const SharedPlan& expected, Plan candidate) {
    const std::scoped_lock lock{mutex_};
    Entry& stored = entry(algorithm);
    if (stored.preferred != expected || stored.in_use->is_lowered) return false;
    stored.in_use = std::make_shared<const Plan>(std::move(candidate));
    return true;
}

void PlanTable::end_trial(const Algorithm& algorithm) {
    const std::scoped_lock lock{mutex_};
    if (Entry& stored = entry(algorithm); stored.in_use && stored.in_use->trial != 0) stored.in_use = stored.preferred;
}

}  // namespace cnocl
