#include "backend/engine/trial.hpp"

namespace cnocl {

TrialReport PlanTrial::report() const {
    const std::scoped_lock lock{mutex_};
    return report_;
}

bool PlanTrial::stands_in_for(const Algorithm& algorithm, const Plan& own) const {
    const std::scoped_lock lock{mutex_};
    return !report_.has_ended && algorithm == algorithm_ && own.streams == own_->streams && own.tuning == own_->tuning;
}

void PlanTrial::start(const Statistics& totals) {
    const std::scoped_lock lock{mutex_};
    seen_ = totals;
    report_.has_started = !report_.has_ended;
}

void PlanTrial::follow(const Statistics& totals, double seconds) {
    const std::scoped_lock lock{mutex_};
    if (report_.has_ended) return;
    const Statistics before = std::exchange(seen_, totals);
    report_.hashes +=
        static_cast<double>(totals.hashes - before.hashes) + totals.hashes_dropped - before.hashes_dropped;
    report_.seconds += seconds;
    if (totals.interruptions != before.interruptions) {
        ++report_.disturbances;
        lap_.reset();
        // A new job starts all streams afresh. After anything else they take a round to be evenly spaced again.
        const bool is_new_job = totals.hashes_dropped != before.hashes_dropped;
        unsettled_until_ = totals.batches + (is_new_job ? 0 : tried_->streams.size() + 1);
    } else if (totals.batches != before.batches && totals.batches >= unsettled_until_) {
        const std::optional<double> rate = lap_ ? lap_->add(totals) : std::nullopt;
        if (rate) report_.rates.push_back(*rate);
        if (rate || !lap_) lap_.emplace(totals, tried_->streams.size(), lap_seconds_);
    }
}

void PlanTrial::end(std::optional<Error> fault) {
    const std::scoped_lock lock{mutex_};
    if (!std::exchange(report_.has_ended, true)) report_.fault = std::move(fault);
}

void PlanTrial::end_unless_started() {
    const std::scoped_lock lock{mutex_};
    if (!report_.has_started) report_.has_ended = true;
}

}  // namespace cnocl
