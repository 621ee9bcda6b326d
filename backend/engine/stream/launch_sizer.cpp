#include "backend/engine/stream/launch_sizer.hpp"

#include <algorithm>
#include <cmath>

namespace cnocl {
namespace {

constexpr double first_slice = 4;  // Short on any device.
constexpr double growth = 16;      // How far beyond the longest measured slice an estimate is trusted.
constexpr double headroom = 0.6;   // A launch slows down when other streams join it.
constexpr double memory = 0.95;    // A slow launch counts at once, and is forgotten gradually...
constexpr double doubt = 3;        // ...unless it was so much slower than the next that it must have waited for room.

}  // namespace

std::uint32_t LaunchSizer::slice(std::uint32_t remaining, std::uint32_t hashes, double longest_seconds) const {
    const double most = most_steps_ == 0 ? first_slice
                                         : std::clamp(std::floor(headroom * longest_seconds / step_seconds(hashes)),
                                                      1.0, growth * most_steps_);
    // Equal slices leave no sliver at the end, whose launch overhead would spoil the estimate.
    return static_cast<std::uint32_t>(std::ceil(remaining / std::ceil(remaining / most)));
}

double LaunchSizer::predict(std::uint32_t steps, std::uint32_t hashes, double unknown) const {
    return most_steps_ == 0 ? unknown : steps * step_seconds(hashes);
}

void LaunchSizer::record(std::uint32_t steps, std::uint32_t hashes, double seconds) {
    const double measured = std::max(seconds / steps, 1e-12);
    step_seconds_ = std::clamp(memory * step_seconds(hashes), measured, doubt * measured);
    hashes_ = hashes;
    most_steps_ = std::max(most_steps_, steps);
}

double LaunchSizer::step_seconds(std::uint32_t hashes) const {
    // More hashes take longer in proportion at worst; fewer need not be any quicker.
    return hashes > hashes_ && hashes_ > 0 ? step_seconds_ * hashes / hashes_ : step_seconds_;
}

}  // namespace cnocl
