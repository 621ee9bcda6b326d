#pragma once

#include <array>
#include <cstdint>

#include "backend/core/job.hpp"
#include "backend/reference/steps.hpp"

/// Phases cn0 and cn1 of cn/gpu. The thread must round to nearest.
namespace cnocl::reference {

void gpu_fill(const State& state, Bytes& scratchpad);
void gpu_loop(const Algorithm& algorithm, const State& state, Bytes& scratchpad);

/// Four blocks of the scratchpad.
using Line = std::array<Words, 4>;

/// One iteration: updates the line and the feedback, and returns the next address, not yet masked.
[[nodiscard]] std::uint32_t gpu_iteration(Line& line, Floats& back);

}  // namespace cnocl::reference
