#include "backend/engine/duty_cycle.hpp"

#include <algorithm>
#include <utility>

namespace cnocl {

void DutyCycle::update(Clock::time_point now, bool working, std::uint32_t load_percent, std::uint32_t launch_ms) {
    constexpr double launches_between_rests = 5;
    constexpr double longest_usual_rest_s = 2;
    constexpr double most_owed_s = 30;  // A process that was stopped has not made the card work all that time.

    const double passed_s = seconds_between(std::exchange(updated_at_, now), now);
    const double rest_per_work = (100.0 - load_percent) / load_percent;
    owed_s_ += std::exchange(working_, working) ? passed_s * rest_per_work : -passed_s;
    owed_s_ = std::clamp(owed_s_, 0.0, load_percent < 100 ? most_owed_s : 0);

    const double rest_s = std::min(launches_between_rests * 1e-3 * launch_ms * rest_per_work, longest_usual_rest_s);
    resting_ = owed_s_ > (resting_ ? 0 : rest_s);
}

}  // namespace cnocl
