#include "backend/plan/host_batch.hpp"

#include <algorithm>

#include "support/error.hpp"
#include "support/log.hpp"

namespace cnocl {
namespace {

/// Which of the profiles that XMRig generates serves the algorithm.
std::string_view host_profile(const Algorithm& algorithm) {
    if (algorithm.name == "cn/upx2" || algorithm.name == "cn/gpu") return algorithm.name;
    return algorithm.family() == "cn" && algorithm.base == Base::v2 ? "cn/2" : algorithm.family();
}

}  // namespace

Plan plan_or_nothing(const Planner& planner, const Algorithm& algorithm) {
    try {
        return planner(algorithm);
    } catch (const Error& error) {
        log::write(log::Level::debug, error.what());  // It is an error only once that algorithm is asked for.
        return {};
    }
}

std::uint64_t range_size(const Plan& plan) {
    std::uint32_t nonces = 0;
    for (const StreamPlan& stream : plan.streams) nonces = std::max(nonces, stream.settings.intensity);
    return nonces;
}

std::optional<HostBatch> recommended_batch(const Planner& planner, const Algorithm& algorithm) {
    std::uint32_t worksize = 0;
    std::uint64_t nonces = 0;
    for (const Algorithm& sibling : algorithms()) {
        if (host_profile(sibling) != host_profile(algorithm)) continue;
        const Plan plan = plan_or_nothing(planner, sibling);
        if (worksize == 0 && !plan.streams.empty()) worksize = plan.streams.front().settings.worksize;
        nonces = std::max(nonces, range_size(plan));
    }
    if (worksize == 0) return std::nullopt;
    return HostBatch{static_cast<std::uint32_t>((nonces + worksize - 1) / worksize), worksize};
}

}  // namespace cnocl
