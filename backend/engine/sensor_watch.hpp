#pragma once

#include <memory>
#include <mutex>

#include "backend/gpus/sensors.hpp"
#include "opencl/runtime/description.hpp"
#include "support/clock.hpp"

namespace cnocl {

/// The latest readings of one card's sensors. Thread-safe.
class RecentReadings {
public:
    /// amdgpu puts an idle card to sleep, and then reports no temperature. The last one stands for this long, so that a
    /// hot card has time to cool, but does not wait for ever for a low reading.
    static constexpr std::chrono::seconds lifetime{20};

    void add(Readings readings, Clock::time_point now);
    [[nodiscard]] Readings get(Clock::time_point now) const;

private:
    mutable std::mutex mutex_;
    Readings readings_;
    std::array<Clock::time_point, 3> read_at_{};
};

/// The card's readings, which a thread of their own keeps current for as long as anyone holds them. That thread touches
/// no disk and no other card. This waits for its first reading, but no longer than 2 s. Thread-safe.
[[nodiscard]] std::shared_ptr<const RecentReadings> watch_sensors(const opencl::Description& device);

}  // namespace cnocl
