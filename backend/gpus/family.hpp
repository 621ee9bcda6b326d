#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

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

/// What all devices of one family have in common.
struct Family {
    /// Which drivers compile fma() to one instruction.
    enum class Fma { unknown, all_but_rusticl, all };

    std::string_view name;
    std::uint32_t amd_generation = 0;  ///< The number that follows "gfx", from 6 to 12; 0 if not GCN or RDNA.
    Fma fma = Fma::unknown;
    bool has_paired_units = false;  ///< AMD's own runtimes count its compute units in pairs.
};

[[nodiscard]] const Family& family_of(const opencl::Description& device);

[[nodiscard]] std::vector<std::string_view> family_names();

/// Whether the device's memory is the host's own. The driver decides; if it has not said, the chip's name does.
[[nodiscard]] bool uses_host_memory(const opencl::Description& device);

[[nodiscard]] bool is_arc(const opencl::Description& device);

}  // namespace cnocl
