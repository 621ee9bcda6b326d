#pragma once

#include <cstdint>
#include <string_view>

/// The families of algorithms that XMRig has and cnocl does not, so that messages can name them.
/// Each function gives a name such as "KawPow", or an empty text if it knows no such family.
namespace cnocl {

[[nodiscard]] std::string_view other_family_of_id(std::uint32_t algorithm_id);

/// By the name of an algorithm or of one of XMRig's profiles, in any letter case.
[[nodiscard]] std::string_view other_family_of_name(std::string_view name);

/// By a name that XMRig knows for a coin.
[[nodiscard]] std::string_view other_family_of_coin(std::string_view coin);

}  // namespace cnocl
