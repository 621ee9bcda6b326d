#pragma once

#include <cstdint>
#include <vector>

#include "backend/core/algorithm.hpp"
#include "backend/core/phase.hpp"
#include "backend/core/settings.hpp"
#include "opencl/runtime/description.hpp"

namespace cnocl {

inline constexpr const char* main_loop_kernel = "cn1_mix";

/// One kernel of a batch, and the shape of its launches.
struct Stage {
    Phase phase;
    const char* kernel;
    std::uint32_t steps;         ///< The kernel's loop count. A launch can start and stop at any step.
    std::uint32_t lanes;         ///< Work-items per hash.
    std::uint32_t group_hashes;  ///< Hashes per work-group.
};

/// A batch's kernels, in order.
[[nodiscard]] std::vector<Stage> stages_of(const opencl::Description& device, const Algorithm& algorithm,
                                           const Settings& settings);

/// The least multiple of `unit` that is at least `count`.
[[nodiscard]] constexpr std::uint32_t round_up(std::uint32_t count, std::uint32_t unit) {
    return (count + unit - 1) / unit * unit;
}

/// The settings, with the least intensity that holds this many hashes in whole work-groups.
[[nodiscard]] inline Settings sized_for(std::uint32_t hashes, Settings settings) {
    settings.intensity = round_up(hashes, settings.worksize);
    return settings;
}

}  // namespace cnocl
