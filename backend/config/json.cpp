#include "backend/config/json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <nlohmann/json.hpp>

#include "backend/gpus/family.hpp"
#include "support/error.hpp"

namespace cnocl {
namespace {

/// A vendor id, which is written as "0x1002".
template <typename Number>
struct Hex {
    Number& value;
};

template <typename Device, typename Visit>
void for_each_field(Device& device, Visit visit) {
    visit("platform_name", device.platform_name);
    visit("platform_vendor", device.platform_vendor);
    visit("platform_version", device.platform_version);
    visit("device_name", device.device_name);
    visit("board_name", device.board_name);
    visit("device_type", device.device_type);
    visit("device_vendor", device.device_vendor);
    visit("vendor_id", Hex<std::remove_reference_t<decltype((device.vendor_id))>>{device.vendor_id});
    visit("device_version", device.device_version);
    visit("driver_version", device.driver_version);
    visit("compute_units", device.compute_units);
    visit("global_mem", device.global_mem);
    visit("max_alloc", device.max_alloc);
    visit("free_mem", device.free_mem);
    visit("local_mem", device.local_mem);
    visit("max_work_group_size", device.max_work_group_size);
    visit("clock_mhz", device.clock_mhz);
    visit("pci", device.pci);
    visit("extensions", device.extensions);
    visit("exact_division", device.exact_division);
    visit("rounds_to_nearest", device.rounds_to_nearest);
    visit("nv_compute_capability", device.nv_compute_capability);
}

template <typename Field>
Json written(const Field& field) {
    return std::is_same_v<Field, bool> || field != Field{} ? Json(field) : Json();
}

Json written(Hex<const std::uint32_t> field) {
    return field.value == 0 ? Json() : Json(fmt::format("{:#x}", field.value));
}

void require(bool condition, std::string_view key, std::string_view allowed) {
    if (!condition) throw Error{Status::bad_input, fmt::format("\"{}\" must be {}", key, allowed)};
}

void read(const Json& value, std::string_view key, std::string& field) {
    require(value.is_string(), key, "text or null");
    field = value;
}

void read(const Json& value, std::string_view key, bool& field) {
    require(value.is_boolean(), key, "true, false or null");
    field = value;
}

void read(const Json& value, std::string_view key, std::vector<std::string>& field) {
    require(value.is_array() && std::all_of(value.begin(), value.end(), std::mem_fn(&Json::is_string)), key,
            "a list of names or null");
    value.get_to(field);
}

template <std::unsigned_integral Number>
void read(const Json& value, std::string_view key, Number& field) {
    constexpr Number most = std::numeric_limits<Number>::max();
    require(value.is_number_unsigned() && value.get<std::uint64_t>() <= most, key,
            fmt::format("a whole number from 0 to {}, or null", most));
    field = value;
}

void read(const Json& value, std::string_view key, Hex<std::uint32_t> field) {
    if (!value.is_string()) return read(value, key, field.value);
    const std::string text = value;
    const char* const end = text.data() + text.size();
    const bool hex = text.starts_with("0x") || text.starts_with("0X");
    const auto [stop, error] = std::from_chars(text.data() + (hex ? 2 : 0), end, field.value, 16);
    require(hex && error == std::errc{} && stop == end, key, "a number, hex such as \"0x1002\", or null");
}

}  // namespace

Json values_to_json(const KnobValues& values) {
    Json object = Json::object();
    for (const Knob& knob : knobs()) {
        if (!values.contains(knob.key)) continue;
        const std::uint32_t value = values.at(knob.key);
        Json& member = object[std::string{knob.key}];
        member = value;
        if (knob.kind == Knob::Kind::flag) member = value != 0;
        if (knob.kind == Knob::Kind::choice) member = value_text(knob, value);
    }
    return object;
}

Json settings_to_json(const Settings& settings) {
    return values_to_json(values_of(settings));
}

KnobValues values_from_json(const Json& object) {
    require(object.is_object(), "settings", "an object");
    KnobValues values;
    for (const auto& [key, member] : object.items()) {
        const Knob* const knob = find_knob(key);
        if (knob == nullptr) continue;
        const std::string text = member.is_string() ? member.get<std::string>() : member.dump();
        const std::optional<std::uint32_t> value = parse_value(*knob, text);
        require(value.has_value(), key, allowed_values(*knob));
        values[knob->key] = value.value_or(0);
    }
    return values;
}

Settings settings_from_json(const Json& object) {
    return with_values({}, values_from_json(object));
}

Json description_to_json(const opencl::Description& device) {
    Json object{{"index", device.index}, {"family", identify(device).family}};
    for_each_field(device, [&](const char* key, const auto& field) { object[key] = written(field); });
    return object;
}

opencl::Description description_from_json(const Json& object) {
    if (!object.is_object()) throw Error{Status::bad_input, "a device description must be an object"};
    const auto read_field = [&](const char* key, auto&& field) {
        if (object.contains(key) && !object[key].is_null()) read(object[key], key, field);
    };
    opencl::Description device;
    read_field("index", device.index);
    for_each_field(device, read_field);
    return device;
}

std::string json_text(const Json& value) {
    return value.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace cnocl
