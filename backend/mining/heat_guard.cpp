#include "backend/mining/heat_guard.hpp"

#include "support/log.hpp"

namespace cnocl {

bool HeatGuard::is_too_hot(std::optional<double> celsius, const RunLimits& limits, Clock::time_point now) {
    // amdgpu puts an idle card to sleep, and reports no temperature while it sleeps. A paused card would then wait for
    // ever for a low reading, so it goes on after this long without any.
    constexpr std::chrono::seconds longest_without_reading{20};

    if (celsius) read_at_ = now;
    if (!too_hot_ && celsius >= limits.stop_celsius) {
        too_hot_ = true;
        log::warning("{} is at {:.0f} C, and pauses until it has cooled to {} C", label_, *celsius,
                     limits.resume_celsius);
    } else if (too_hot_ && celsius && *celsius <= limits.resume_celsius) {
        too_hot_ = false;
        log::info("{} is at {:.0f} C, and goes on", label_, *celsius);
    } else if (too_hot_ && now - read_at_ >= longest_without_reading) {
        too_hot_ = false;
        log::info("{} gives no temperature while it rests, and goes on", label_);
    }
    return too_hot_;
}

}  // namespace cnocl
