#include "backend/engine/stream/launch_sizer.hpp"

#include <algorithm>
#include <cmath>

namespace cnocl {
namespace {

/// The steps of a kernel's first launch, which are quick on any device.
constexpr double first_slice = 4;

/// A launch has at most this many times the steps of the longest one measured.
constexpr double growth = 16;

/// Launches aim at this share of the limit, because they slow down when other streams join them.
constexpr double headroom = 0.6;

/// The estimate rises at once after a slow launch, and then falls by this factor with each quicker one.
constexpr double decay = 0.95;

/// The estimate never exceeds this many times the latest measurement. A launch that was slower still must have been
/// waiting for another stream's work-groups to leave.
constexpr double outlier = 3;

}  // namespace

std::uint32_t LaunchSizer::slice(std::uint32_t remaining, std::uint32_t hashes, double longest_seconds) const {
    const double most = most_steps_ == 0 ? first_slice
                                         : std::clamp(std::floor(headroom * longest_seconds / step_seconds(hashes)),
                                                      1.0, growth * most_steps_);
    // Equal slices avoid a tiny last launch, whose overhead would spoil the estimate.
    return static_cast<std::uint32_t>(std::ceil(remaining / std::ceil(remaining / most)));
}

double LaunchSizer::predict(std::uint32_t steps, std::uint32_t hashes, double unknown) const {
    return most_steps_ == 0 ? unknown : steps * step_seconds(hashes);
}

void LaunchSizer::record(std::uint32_t steps, std::uint32_t hashes, double seconds) {
    const double measured = std::max(seconds / steps, 1e-12);
    step_seconds_ = std::clamp(decay * step_seconds(hashes), measured, outlier * measured);
    hashes_ = hashes;
    most_steps_ = std::max(most_steps_, steps);
}

double LaunchSizer::step_seconds(std::uint32_t hashes) const {
    // More hashes take longer in proportion at worst; fewer need not be any quicker.
    return hashes > hashes_ && hashes_ > 0 ? step_seconds_ * hashes / hashes_ : step_seconds_;
}

}  // namespace cnocl
