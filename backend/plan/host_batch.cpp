#include "backend/plan/host_batch.hpp"

#include <algorithm>

#include "backend/gpus/limits.hpp"
#include "backend/plan/resources.hpp"
#include "support/error.hpp"
#include "support/log.hpp"

namespace cnocl {
Plan plan_or_nothing(const Planner& planner, const Algorithm& algorithm) {
    try {
        return planner(algorithm);
    } catch (const Error& error) {
        log::write(log::Level::debug, error.what());  // It is an error only once that algorithm is asked for.
        return {};
    }
}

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

std::uint64_t most_tuned_hashes(const opencl::Description& device, const Algorithm& algorithm, std::uint64_t bytes) {
    const std::uint64_t per_unit = device.device_type == "CPU" ? 64 : 1024;
    return std::min(single_units(device) * per_unit, bytes / (algorithm.reachable_bytes() + slot_bytes));
}

std::optional<HostBatch> recommended_batch(const Card& card, const Algorithm& algorithm) {
    std::uint32_t worksize = 0;
    std::uint64_t nonces = 0;
    for (const Algorithm& sibling : algorithms()) {
        if (host_profile(sibling) != host_profile(algorithm)) continue;
        const Plan plan = plan_or_nothing(card.planner, sibling);
        if (plan.streams.empty()) continue;
        if (worksize == 0) worksize = plan.streams.front().settings.worksize;
        nonces = std::max(nonces, range_size(plan));
        if (!plan.tuning.tunes_under_xmrig(card.device.description)) continue;
        const std::uint64_t most = most_tuned_hashes(card.device.description, sibling, plan.tuning.memory_bytes);
        nonces = std::max(nonces, (most + most_ranges_in_flight - 1) / most_ranges_in_flight);
    }
    if (worksize == 0) return std::nullopt;
    return HostBatch{static_cast<std::uint32_t>((nonces + worksize - 1) / worksize), worksize};
}

}  // namespace cnocl
