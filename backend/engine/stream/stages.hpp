#pragma once

#include <cstdint>
#include <vector>

#include "backend/core/algorithm.hpp"
#include "backend/core/settings.hpp"
#include "backend/engine/statistics.hpp"

namespace cnocl {

/// One kernel of a batch, and the shape of its launches.
struct Stage {
    Phase phase;
    const char* kernel;
    std::uint32_t steps;         ///< A launch does any run of them.
    std::uint32_t lanes;         ///< Work-items per hash.
    std::uint32_t group_hashes;  ///< Hashes per work-group.
};

/// A batch's kernels, in order.
[[nodiscard]] std::vector<Stage> stages_of(const Algorithm& algorithm, const Settings& settings);

/// The least multiple of `unit` that is at least `count`.
[[nodiscard]] constexpr std::uint32_t round_up(std::uint32_t count, std::uint32_t unit) {
    return (count + unit - 1) / unit * unit;
}

}  // namespace cnocl
