#include "backend/engine/watchdog.hpp"

#include <algorithm>
#include <utility>

#include "support/log.hpp"

namespace cnocl {

Watchdog::Watchdog(std::string device_label, CardStateMachine& card, WorkQueue& queue, SharedStatistics& statistics,
                   TimeSource now)
    : label_{std::move(device_label)}, card_{card}, queue_{queue}, statistics_{statistics}, now_{std::move(now)} {}

void Watchdog::expect_device_by(Clock::time_point deadline) {
    const std::scoped_lock lock{mutex_};
    if (std::exchange(deadline_, deadline) != deadline) overdue_since_.reset();
}

void Watchdog::check() {
    std::unique_lock lock{mutex_};
    const Clock::time_point now = now_();

    // A long gap between two checks means that the host had paused, or that the process was stopped.
    const Clock::duration waited = std::min<Clock::duration>(now - std::exchange(checked_at_, now), 4 * period);
    if (const std::uint64_t batches = statistics_.get().batches; std::exchange(batches_, batches) != batches)
        down_time_ = {};
    if (is_faulty(card_.state())) down_time_ += waited;

    // After a stop the deadline has passed though the card is sound, so a hang must be seen twice.
    if (now <= deadline_) return;
    if (!overdue_since_) overdue_since_ = now;
    if (now - *overdue_since_ < period) return;
    const Error error{Status::device_failed,
                      label_ +
                          " stopped answering: a launch outlasted deadline_ms, or the driver is stuck; if this "
                          "happens again, lower the card's overclock"};
    if (!card_.apply(CardEvent::hang, error.what())) return;
    lock.unlock();
    statistics_.count(&Statistics::errors);
    log::write(log::Level::error, error.what());
    queue_.fail(std::nullopt, error, WorkQueue::Patience::bounded);
}

Clock::duration Watchdog::down_time() {
    const std::scoped_lock lock{mutex_};
    return statistics_.get().batches == batches_ ? down_time_ : Clock::duration{};
}

}  // namespace cnocl
