#include "backend/plan/host_batch.hpp"

#include <algorithm>

#include "support/error.hpp"
#include "support/log.hpp"

namespace cnocl {
namespace {

Plan plan_or_nothing(const Planner& planner, const Algorithm& algorithm) {
    try {
        return planner(algorithm);
    } catch (const Error& error) {
        log::write(log::Level::debug, error.what());  // It is an error only once that algorithm is asked for.
        return {};
    }
}

}  // namespace

std::string_view host_profile(const Algorithm& algorithm) {
    if (algorithm.name == "cn/upx2" || algorithm.name == "cn/gpu") return algorithm.name;
    return algorithm.family() == "cn" && algorithm.base == Base::v2 ? "cn/2" : algorithm.family();
}

std::uint64_t hashes_in_flight(const Plan& plan) {
    std::uint64_t total = 0;
    for (const StreamPlan& stream : plan.streams) total += stream.settings.intensity;
    return total;
}

std::uint64_t range_size(const Plan& plan) {
    std::uint64_t nonces = (hashes_in_flight(plan) + most_ranges_in_flight - 1) / most_ranges_in_flight;
    for (const StreamPlan& stream : plan.streams) nonces = std::max<std::uint64_t>(nonces, stream.settings.intensity);
    return nonces;
}

std::optional<HostBatch> recommended_batch(const Planner& planner, const Algorithm& algorithm) {
    std::uint32_t worksize = 0;
    std::uint64_t nonces = 0;
    for (const Algorithm& sibling : algorithms()) {
        if (host_profile(sibling) != host_profile(algorithm)) continue;
        const Plan plan = plan_or_nothing(planner, sibling);
        if (plan.streams.empty()) continue;
        if (worksize == 0) worksize = plan.streams.front().settings.worksize;
        nonces = std::max(nonces, range_size(plan));
    }
    if (worksize == 0) return std::nullopt;
    return HostBatch{static_cast<std::uint32_t>((nonces + worksize - 1) / worksize), worksize};
}

}  // namespace cnocl
