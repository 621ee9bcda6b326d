#include "backend/engine/pace.hpp"

#include <algorithm>
#include <cmath>

namespace cnocl {
namespace {

constexpr double first_slice = 4;  // Short on any device.
constexpr double growth = 16;      // How far beyond the longest measured slice an estimate is trusted.
constexpr double headroom = 0.6;   // A launch slows down when other streams join it.
constexpr double memory = 0.5;     // A slow launch counts at once, and is forgotten gradually.

}  // namespace

std::uint32_t Pace::slice(std::uint32_t remaining, std::uint32_t hashes, double longest_seconds) const {
    const double most = most_steps_ == 0 ? first_slice
                                         : std::clamp(std::floor(headroom * longest_seconds / step_seconds(hashes)),
                                                      1.0, growth * most_steps_);
    // Equal slices leave no sliver at the end, whose launch overhead would spoil the estimate.
    return static_cast<std::uint32_t>(std::ceil(remaining / std::ceil(remaining / most)));
}

double Pace::predict(std::uint32_t steps, std::uint32_t hashes, double unknown) const {
    return most_steps_ == 0 ? unknown : steps * step_seconds(hashes);
}

void Pace::record(std::uint32_t steps, std::uint32_t hashes, double seconds) {
    // A far longer slice than any before shows the true cost of a step: the earlier ones were mostly overhead.
    const bool first_of_its_size = steps > 4 * std::uint64_t{most_steps_};
    step_seconds_ = std::max({seconds / steps, first_of_its_size ? 0 : memory * step_seconds(hashes), 1e-12});
    hashes_ = hashes;
    most_steps_ = std::max(most_steps_, steps);
}

double Pace::step_seconds(std::uint32_t hashes) const {
    // More hashes take longer in proportion at worst; fewer need not be any quicker.
    return hashes > hashes_ ? step_seconds_ * hashes / hashes_ : step_seconds_;
}

}  // namespace cnocl
