#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "backend/engine/card_state.hpp"
#include "backend/engine/statistics.hpp"
#include "backend/engine/work_queue.hpp"

namespace cnocl {

/// Notices that the device's thread is stuck, or waits for a launch that never ends. Those who wait for the device make
/// the checks, since they call no driver. Thread-safe.
class Watchdog {
public:
    /// How often they should.
    static constexpr std::chrono::milliseconds period{250};

    Watchdog(std::string device_label, CardStateMachine& card, WorkQueue& queue, SharedStatistics& statistics,
             TimeSource now);

    /// The device's thread will call this again by `deadline`; after that the card counts as hung.
    void expect_device_by(Clock::time_point deadline);

    /// A hang is logged and counted, and fails the workers that cannot wait for ever.
    void check();

    /// For how long workers have waited for the card while it was faulty, since it last finished a batch.
    [[nodiscard]] Clock::duration down_time();

private:
    const std::string label_;
    CardStateMachine& card_;
    WorkQueue& queue_;
    SharedStatistics& statistics_;
    const TimeSource now_;
    std::mutex mutex_;
    Clock::time_point deadline_ = Clock::time_point::max();
    std::optional<Clock::time_point> overdue_since_;
    Clock::time_point checked_at_ = now_();
    Clock::duration down_time_{};
    std::uint64_t batches_ = 0;  ///< When the down time began.
};

}  // namespace cnocl
