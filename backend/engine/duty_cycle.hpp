#pragma once

#include <cstdint>

#include "support/clock.hpp"

namespace cnocl {

/// Decides when a card rests, so that it works for only a share of the time. It works for about five launches between
/// rests: each rest begins with the streams running out one by one, which wastes part of a launch.
class DutyCycle {
public:
    /// Takes note of whether the card is working from now on.
    void update(Clock::time_point now, bool working, std::uint32_t load_percent, std::uint32_t launch_ms);

    [[nodiscard]] bool is_resting() const { return resting_; }

private:
    Clock::time_point updated_at_;
    double owed_s_ = 0;  ///< Of rest.
    bool working_ = false;
    bool resting_ = false;
};

}  // namespace cnocl
