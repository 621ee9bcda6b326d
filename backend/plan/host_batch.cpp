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

std::optional<HostBatch> recommended_batch(const Planner& planner, const Algorithm& algorithm) {
    std::optional<Settings> first;
    std::uint64_t nonces = 0;
    for (const Algorithm& sibling : algorithms()) {
        if (host_profile(sibling) != host_profile(algorithm)) continue;
        const Plan plan = plan_or_nothing(planner, sibling);
        if (plan.streams.empty()) continue;
        if (!first) first = plan.streams.front().settings;
        nonces = std::max({nonces, std::uint64_t{first->intensity},
                           (hashes_in_flight(plan) + host_pipeline_depth - 1) / host_pipeline_depth});
    }
    if (!first) return std::nullopt;
    return HostBatch{static_cast<std::uint32_t>((nonces + first->worksize - 1) / first->worksize), first->worksize};
}

}  // namespace cnocl
