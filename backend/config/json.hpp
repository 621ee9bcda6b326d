#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>

#include "backend/config/document.hpp"
#include "backend/core/knob_values.hpp"
#include "opencl/runtime/description.hpp"

/// Settings and device descriptions as JSON that programs write and read. Keys keep their order.
namespace cnocl {

using Json = nlohmann::ordered_json;

/// The value, or null if there is none. `Made` only puts off the need for the library's full header.
template <typename Value, typename Made = Json>
[[nodiscard]] Made or_null(const std::optional<Value>& value) {
    return value ? Made(*value) : Made();
}

/// The same for a figure or a text that is zero or empty where it is unknown.
template <typename Value, typename Made = Json>
[[nodiscard]] Made or_null(const Value& value) {
    return value != Value{} ? Made(value) : Made();
}

/// The reverse, for a member that may also be missing. Throws if it is of another type.
template <typename Value, typename Object>
[[nodiscard]] std::optional<Value> optional_from(const Object& object, const char* key) {
    if (!object.contains(key) || object.at(key).is_null()) return std::nullopt;
    return object.at(key).template get<Value>();
}

/// An object with a config's keys and words, in the order of `known`.
[[nodiscard]] Json values_to_json(const KnobValues& values, std::span<const Knob> known = knobs());
[[nodiscard]] Json settings_to_json(const Settings& settings);

/// The reverse. Keys that are no knob are passed over. Throws Error (bad_input) for a value that is not allowed.
[[nodiscard]] KnobValues values_from_json(const Json& object);

/// As above; missing keys keep the defaults of Settings.
[[nodiscard]] Settings settings_from_json(const Json& object);

/// With the device's `family`. What is unknown becomes null.
[[nodiscard]] Json description_to_json(const opencl::Description& device);

/// The reverse, for one of the document's objects. Fields may be null or missing, and others are passed over.
/// Without an "index" the device gets `index`. Throws Error (bad_input) with the line and the field.
[[nodiscard]] opencl::Description read_description(const Document& document, const Node& object, std::uint32_t index);

/// The same for one that cnocl has written itself.
[[nodiscard]] opencl::Description description_from_json(const Json& object);

/// Parses text that cnocl has stored, as leniently as a config. Gives null if it is not JSON, or is nested so deeply or
/// has so many values in one list or object that handling it could overflow the stack or take minutes.
/// `top_keys` counts the keys of the outermost object as they are written, a repeated one each time.
[[nodiscard]] Json parse_json(std::string_view text, std::size_t* top_keys = nullptr);

/// Compact text on one line, with no newline. Bytes that are not UTF-8, as a driver may give, are replaced.
[[nodiscard]] std::string json_line(const Json& value);

/// Indented text and a newline. In the first `levels` levels each value gets a line; deeper ones share their parent's.
[[nodiscard]] std::string json_text(const Json& value, std::size_t levels = SIZE_MAX);

}  // namespace cnocl
