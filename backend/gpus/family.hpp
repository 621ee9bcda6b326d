#pragma once

#include <string>
#include <string_view>

#include "opencl/runtime/description.hpp"

namespace cnocl {

/// The family of a card that is not recognised, and the name of the profile that it gets.
inline constexpr std::string_view generic_family = "generic";

/// What a device is, whichever driver names it.
struct Identity {
    std::string_view family;  ///< "tahiti", "polaris", "nvidia", "cpu", ...
    std::string chip;         ///< In lower case, and free of the version numbers that Mesa puts into names.
};

[[nodiscard]] Identity identify(const opencl::Description& device);

}  // namespace cnocl
