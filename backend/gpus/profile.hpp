#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "backend/core/algorithm.hpp"
#include "backend/core/settings.hpp"

namespace cnocl {

/// A line of the profile tables. Every row that covers a family and an algorithm applies, in table order, so a later
/// row states only what differs.
struct ProfileRow {
    std::string_view families;          ///< Separated by spaces.
    std::string_view algorithms = "*";  ///< Separated by spaces: names, "cn-heavy/*", "base2" (cn/2's kin) or "*".
    std::string_view capabilities;      ///< Only for these compute capabilities of NVIDIA's; empty for any device.
    std::uint32_t streams = 0;          ///< 0 keeps what an earlier row said.
    std::uint32_t hashes_per_unit = 0;  ///< In each stream, per compute unit, memory permitting. 0 as above.
    std::uint32_t least_hashes = 0;     ///< On a device with few compute units, in all streams. 0 as above.
    std::uint32_t sharing_units = 0;    ///< See Profile. 0 as above.
    std::string_view values;            ///< "worksize=8 layout=strided", in a config's words.
    std::string_view measured_on;       ///< The chip, as in the device's name; empty if the values are only reasoned.
    std::string_view reason;
};

[[nodiscard]] std::span<const ProfileRow> amd_profile_rows();
[[nodiscard]] std::span<const ProfileRow> nvidia_profile_rows();
[[nodiscard]] std::span<const ProfileRow> other_profile_rows();

/// What a family does by default for an algorithm.
struct Profile {
    std::uint32_t streams = 0;
    std::uint32_t hashes_per_unit = 0;
    std::uint32_t least_hashes = 0;
    /// So many compute units share a local memory, and the plan sizes the fill's work-groups for that. With 0,
    /// fill_worksize is as the rows say.
    std::uint32_t sharing_units = 0;
    Settings settings;                      ///< All but the intensity.
    std::string_view measured_on;           ///< Of the last row.
    std::vector<std::string_view> reasons;  ///< Of each row.
};

/// `family` is one that identify() gives.
[[nodiscard]] Profile profile_for(std::string_view family, const Algorithm& algorithm, std::uint32_t capability = 0);

}  // namespace cnocl
