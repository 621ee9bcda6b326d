#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "backend/plan/device_selection.hpp"

/// How many nonces a host should hand over in one call. Pure functions.
namespace cnocl {

/// The most ranges that one worker has in flight. So a winner comes back within this many calls.
inline constexpr std::uint32_t most_ranges_in_flight = 8;

/// XMRig uses only the product.
struct HostBatch {
    std::uint32_t blocks = 0;
    std::uint32_t threads = 0;

    [[nodiscard]] std::uint64_t nonces() const { return std::uint64_t{blocks} * threads; }
};

/// One with no streams, if the planner throws.
[[nodiscard]] Plan plan_or_nothing(const Planner& planner, const Algorithm& algorithm);

/// Which of the profiles that XMRig generates serves the algorithm.
[[nodiscard]] std::string_view host_profile(const Algorithm& algorithm);

/// The sum of the streams' intensities.
[[nodiscard]] std::uint64_t hashes_in_flight(const Plan& plan);

/// The nonces in a range: enough to fill the plan's largest stream, and for the ranges in flight to fill them all.
[[nodiscard]] std::uint64_t range_size(const Plan& plan);

/// The most hashes in flight that a tuner tries, with this much memory.
[[nodiscard]] std::uint64_t most_tuned_hashes(const opencl::Description& device, const Algorithm& algorithm,
                                              std::uint64_t bytes);

/// The largest range_size() among the algorithms of the same profile, in whole work-groups. For a card that tunes while
/// it mines, it is large enough for any plan that the tuner may choose.
/// So it is the same for all of them, and XMRig keeps its threads when it switches among them. Algorithms that are
/// turned off or have no plan are passed over; with none left there is no size.
[[nodiscard]] std::optional<HostBatch> recommended_batch(const Card& card, const Algorithm& algorithm);

}  // namespace cnocl
