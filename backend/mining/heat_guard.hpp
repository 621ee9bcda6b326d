#pragma once

#include <optional>
#include <string>
#include <utility>

#include "backend/plan/plan.hpp"
#include "support/clock.hpp"

namespace cnocl {

/// Decides from a card's temperature when it pauses and when it goes on, and logs both.
class HeatGuard {
public:
    explicit HeatGuard(std::string device_label) : label_{std::move(device_label)} {}

    /// `celsius` is empty if the sensor gave no reading.
    [[nodiscard]] bool is_too_hot(std::optional<double> celsius, const RunLimits& limits, Clock::time_point now);

private:
    std::string label_;
    bool too_hot_ = false;
    Clock::time_point read_at_;
};

}  // namespace cnocl
