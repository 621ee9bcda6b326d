#pragma once

#include <span>
#include <string_view>

namespace cnocl {

/// How many letters must be inserted, dropped or replaced to turn one word into the other. Only the first 64 count.
[[nodiscard]] std::size_t edit_distance(std::string_view from, std::string_view to);

/// The first of the names that is nearest to the word. There must be one.
[[nodiscard]] std::string_view nearest_word(std::string_view word, std::span<const std::string_view> names);

}  // namespace cnocl
