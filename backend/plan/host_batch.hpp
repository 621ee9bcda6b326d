#pragma once

#include <cstdint>
#include <optional>

#include "backend/plan/plan.hpp"

/// How many nonces a host should hand over in one call. Any number fills the card; these cost the host the least.
namespace cnocl {

/// XMRig uses only the product.
struct HostBatch {
    std::uint32_t blocks = 0;
    std::uint32_t threads = 0;

    [[nodiscard]] std::uint64_t nonces() const { return std::uint64_t{blocks} * threads; }
};

/// One with no streams and no summary, if the planner throws.
[[nodiscard]] Plan plan_or_nothing(const Planner& planner, const Algorithm& algorithm);

/// The intensity of the plan's largest stream.
[[nodiscard]] std::uint64_t range_size(const Plan& plan);

/// The largest range_size() among the algorithms that share one of XMRig's profiles, in whole work-groups. So it is the
/// same for all of them, and XMRig keeps its threads when it switches among them. Algorithms that are turned off or
/// have no plan are passed over; with none left there is no size.
[[nodiscard]] std::optional<HostBatch> recommended_batch(const Planner& planner, const Algorithm& algorithm);

}  // namespace cnocl
