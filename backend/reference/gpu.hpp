#pragma once

#include <cstdint>

#include "backend/reference/floats.hpp"
#include "backend/reference/phases.hpp"

namespace cnocl::reference {

/// What one iteration of cn/gpu hands to the next.
struct GpuCarry {
    std::uint32_t address = 0;  ///< Not yet masked.
    Floats back{};
};

/// The iterations of gpu_loop(), from any start.
GpuCarry gpu_iterations(InstructionSet set, const Algorithm& algorithm, GpuCarry carry, Scratchpad scratchpad);

}  // namespace cnocl::reference
