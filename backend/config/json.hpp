#pragma once

#include <nlohmann/json_fwd.hpp>

#include "backend/core/knob_values.hpp"
#include "opencl/runtime/description.hpp"

/// Settings and device descriptions as JSON that programs write and read. Keys keep their order.
namespace cnocl {

using Json = nlohmann::ordered_json;

/// An object with a config's keys and words, in the order of knobs().
[[nodiscard]] Json values_to_json(const KnobValues& values);
[[nodiscard]] Json settings_to_json(const Settings& settings);

/// The reverse. Keys that are no knob are passed over. Throws Error (bad_input) for a value that is not allowed.
[[nodiscard]] KnobValues values_from_json(const Json& object);

/// As above; missing keys keep the defaults of Settings.
[[nodiscard]] Settings settings_from_json(const Json& object);

/// With the device's `family`. What is unknown becomes null.
[[nodiscard]] Json description_to_json(const opencl::Description& device);

/// The reverse. Fields may be null or missing, and others are passed over. Throws Error (bad_input), naming the field.
[[nodiscard]] opencl::Description description_from_json(const Json& object);

/// Indented text and a newline. Bytes that are not UTF-8, as a driver may give, are replaced.
[[nodiscard]] std::string json_text(const Json& value);

}  // namespace cnocl
