#pragma once

#include <chrono>

namespace cnocl {

using Clock = std::chrono::steady_clock;

/// From an arbitrary start.
[[nodiscard]] inline double seconds_now() {
    return std::chrono::duration<double>{Clock::now().time_since_epoch()}.count();
}

}  // namespace cnocl
