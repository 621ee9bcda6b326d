#pragma once

#include <array>
#include <string_view>

#include "opencl/runtime/device.hpp"

namespace cnocl::probes {

/// One probe, run on input whose answer is known.
struct KnownAnswer {
    std::string_view name;
    std::string_view points_to;                   ///< What to suspect if the answer is wrong.
    void (*check)(const opencl::Device& device);  ///< Throws Error (wrong_result), saying what differed.
};

[[nodiscard]] std::array<KnownAnswer, 4> known_answers();

}  // namespace cnocl::probes
