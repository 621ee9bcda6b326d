#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/core/knobs.hpp"

/// Knob values as people write them.
namespace cnocl {

/// Values for some of the knobs. Each key is a Knob::key, which lives as long as the program.
using KnobValues = std::map<std::string_view, std::uint32_t>;

/// By its exact key; null if there is none.
[[nodiscard]] const Knob* find_knob(std::string_view key);

/// Every knob's value.
[[nodiscard]] KnobValues values_of(const Settings& settings);

/// The settings with those values in place of their own.
[[nodiscard]] Settings with_values(Settings settings, const KnobValues& values);

/// "8", "strided" or "true".
[[nodiscard]] std::string value_text(const Knob& knob, std::uint32_t value);

/// The reverse, in any letter case. Nothing if the knob does not allow the value.
[[nodiscard]] std::optional<std::uint32_t> parse_value(const Knob& knob, std::string_view text);

/// What the knob allows: "a whole number from 1 to 512".
[[nodiscard]] std::string allowed_values(const Knob& knob);

/// The runs of characters between separators.
[[nodiscard]] std::vector<std::string_view> split_words(std::string_view text, std::string_view separators = " ");

}  // namespace cnocl
