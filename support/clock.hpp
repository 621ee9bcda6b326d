#pragma once

#include <chrono>

namespace cnocl {

/// On a steady clock with an arbitrary start.
[[nodiscard]] inline double seconds_now() {
    return std::chrono::duration<double>{std::chrono::steady_clock::now().time_since_epoch()}.count();
}

}  // namespace cnocl
