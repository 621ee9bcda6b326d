#pragma once

#include <array>
#include <cstdint>

#include "backend/reference/floats.hpp"
#include "backend/reference/instruction_set.hpp"

namespace cnocl::reference {

/// Four blocks of the scratchpad.
using Line = std::array<Words, 4>;

/// One iteration of cn/gpu: updates the line and the feedback, and returns the next address, not yet masked. The thread
/// must round to nearest.
[[nodiscard]] std::uint32_t gpu_iteration(InstructionSet set, Line& line, Floats& back);

}  // namespace cnocl::reference
