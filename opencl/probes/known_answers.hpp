#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "opencl/runtime/device.hpp"

namespace cnocl::probes {

using Warning = std::optional<std::string>;

/// One probe, run on input whose answer is known.
struct KnownAnswer {
    std::string_view name;
    std::string_view points_to;  ///< What to suspect if the answer is wrong.

    /// Throws Error (wrong_result), saying what differed. If that is only a known flaw which mining never meets, it
    /// returns a warning instead.
    Warning (*check)(const opencl::Device& device);
};

[[nodiscard]] std::array<KnownAnswer, 4> known_answers();

}  // namespace cnocl::probes
