#pragma once

#include <chrono>
#include <functional>

namespace cnocl {

using Clock = std::chrono::steady_clock;

/// Tells the time to code that tests run on a fake clock. Any thread may call it.
using TimeSource = std::function<Clock::time_point()>;

[[nodiscard]] inline double seconds_between(Clock::time_point start, Clock::time_point end) {
    return std::chrono::duration<double>{end - start}.count();
}

/// From an arbitrary start.
[[nodiscard]] inline double seconds_now() {
    return seconds_between({}, Clock::now());
}

}  // namespace cnocl
