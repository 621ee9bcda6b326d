#pragma once

#include <span>

#include "backend/core/knobs.hpp"

namespace cnocl {

/// On one device.
inline constexpr std::uint32_t most_streams = 64;

/// The keys of the config's `devices` that concern a whole card. They are described like knobs, but are no part of
/// Settings.
[[nodiscard]] std::span<const Knob> device_options();

/// By its exact key; null if there is none.
[[nodiscard]] const Knob* find_device_option(std::string_view key);

/// The config's key for what to do about a card that stays down: value 0 is retry, and 1 is exit.
[[nodiscard]] Knob on_lost_device();

}  // namespace cnocl
