#include "backend/engine/engine_state.hpp"

#include <utility>

namespace cnocl {

EngineState::EngineState(opencl::Description described, std::shared_ptr<PlanTable> table,
                         std::shared_ptr<const RecentReadings> readings, TimeSource clock)
    : device{std::move(described)}, now{std::move(clock)}, plans{std::move(table)}, sensors{std::move(readings)} {}

void EngineState::report_wrong_hash() {
    count_fault(Status::wrong_result);
    wrong_hash_ = true;
    wakeup.notify();
}

Error EngineState::doubt() const {
    return {Status::wrong_result, label(device) +
                                      " computed a wrong hash, so results may be wrong or missing; lower its "
                                      "clocks or change its driver, and run cnocl check"};
}

void EngineState::count_fault(Status status) {
    const bool wrong = status == Status::wrong_result || status == Status::no_work;
    statistics.update([&](Statistics& totals) {
        totals.errors += wrong || status == Status::device_failed || status == Status::no_device ? 1 : 0;
        totals.wrong_results += wrong ? 1 : 0;
        totals.doubts += status == Status::wrong_result ? 1 : 0;
    });
}

std::shared_ptr<const PlanTrial> EngineState::try_plan(const Algorithm& algorithm, std::vector<StreamPlan> streams,
                                                       double lap_seconds) {
    const SharedPlan own = plans->get(algorithm);
    Plan tried = *own;
    tried.streams = std::move(streams);
    auto trial =
        std::make_shared<PlanTrial>(algorithm, own, std::make_shared<const Plan>(std::move(tried)), lap_seconds);
    set_trial(trial);
    return trial;
}

void EngineState::set_trial(std::shared_ptr<PlanTrial> trial) {
    const std::scoped_lock lock{mutex_};
    if (trial_) trial_->end_unless_started();
    trial_ = std::move(trial);
    wakeup.notify();
}

std::shared_ptr<PlanTrial> EngineState::wanted_trial() {
    const std::scoped_lock lock{mutex_};
    return trial_;
}

}  // namespace cnocl
