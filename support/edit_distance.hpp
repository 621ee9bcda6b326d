#pragma once

#include <string_view>

namespace cnocl {

/// How many letters must be inserted, dropped or replaced to turn one word into the other. Only the first 64 count.
[[nodiscard]] std::size_t edit_distance(std::string_view from, std::string_view to);

}  // namespace cnocl
