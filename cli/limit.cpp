#include "cli/limit.hpp"

#include <fmt/core.h>

#include "backend/plan/resources.hpp"
#include "opencl/probes/ceilings.hpp"

namespace cnocl::cli {
namespace {

/// Counted on paper: 49,152 iterations of 64 cores at about 590, and the fill and the fold.
constexpr double gpu_instructions_per_hash = 2.0e9;

}  // namespace

Limit measure_limit(const opencl::Device& device, const Algorithm& algorithm, const Plan& plan) {
    if (algorithm.base == Base::gpu) {
        const double rate = probes::issue_ceiling(device);
        return {rate / gpu_instructions_per_hash, fmt::format("{:.3g} instructions/s", rate)};
    }
    const double stored = stored_bytes(algorithm, plan.streams.front().settings);
    const auto hashes = static_cast<std::uint32_t>(plan.hashes_in_flight());
    const probes::MemoryCeiling memory =
        probes::memory_ceiling(device, std::uint64_t{hashes} * algorithm.reachable_bytes(), hashes);

    // cn-heavy makes a third access in each iteration, and folds twice.
    const double passes = algorithm.quirks.heavy ? 3 : 2;
    const double seconds = passes * (algorithm.iterations / memory.accesses_per_s + stored / memory.bytes_per_s);
    return {1 / seconds,
            fmt::format("{:.3g} random accesses/s, {:.3g} bytes/s", memory.accesses_per_s, memory.bytes_per_s)};
}

}  // namespace cnocl::cli
