#pragma once

#include <cstdint>
#include <span>

#include "backend/core/job.hpp"
#include "backend/reference/instruction_set.hpp"

/// The work of each phase, on a scratchpad that the caller owns. The main loops need the thread to round to nearest.
namespace cnocl::reference {

using Scratchpad = std::span<std::uint8_t>;

/// cn0 after the blob has been absorbed, and cn1, for all but cn/gpu.
void fill(InstructionSet set, const Algorithm& algorithm, const State& state, Scratchpad scratchpad);
void main_loop(InstructionSet set, const Job& job, const State& state, Scratchpad scratchpad);

/// The same for cn/gpu.
void gpu_fill(InstructionSet set, const State& state, Scratchpad scratchpad);
void gpu_loop(InstructionSet set, const Algorithm& algorithm, const State& state, Scratchpad scratchpad);

/// cn2.
void fold(InstructionSet set, const Algorithm& algorithm, State& state, Scratchpad scratchpad);

}  // namespace cnocl::reference
