#include "backend/config/json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "backend/config/jsonc.hpp"
#include "backend/gpus/family.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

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
    visit("shared_memory", device.shared_memory);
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
    return or_null(field);
}

Json written(bool field) {
    return field;
}

Json written(Hex<const std::uint32_t> field) {
    return field.value == 0 ? Json() : Json(fmt::format("{:#x}", field.value));
}

template <typename Field>
void read_back(const Json& value, Field& field) {
    field = value.get<Field>();
}

void read_back(const Json& value, std::optional<bool>& field) {
    field = value.get<bool>();
}

void read_back(const Json& value, Hex<std::uint32_t> field) {
    field.value = static_cast<std::uint32_t>(std::stoul(value.get<std::string>(), nullptr, 16));
}

void require(bool condition, std::string_view key, std::string_view allowed) {
    if (!condition) throw Error{Status::bad_input, fmt::format("\"{}\" must be {}", key, allowed)};
}

/// Each of these reads a member into a field of a description. It returns what is allowed if the value is not.
using Complaint = std::optional<std::string>;

Complaint read_field(const Node& member, std::string& field) {
    field = member.text;
    return member.kind == Node::Kind::text ? Complaint{} : "text";
}

Complaint read_field(const Node& member, bool& field) {
    field = member.text == "true";
    return member.kind == Node::Kind::boolean ? Complaint{} : "true or false";
}

Complaint read_field(const Node& member, std::optional<bool>& field) {
    return read_field(member, field.emplace());
}

Complaint read_field(const Node& member, std::vector<std::string>& field) {
    const auto is_name = [&](const Node& child) { return !read_field(child, field.emplace_back()); };
    return member.kind == Node::Kind::list && std::ranges::all_of(member.children, is_name) ? Complaint{}
                                                                                            : "a list of names";
}

template <std::unsigned_integral Number>
Complaint read_field(const Node& member, Number& field) {
    const std::optional<std::uint64_t> value = member.whole_number();
    field = static_cast<Number>(value.value_or(0));
    return value == field ? Complaint{}
                          : fmt::format("a whole number from 0 to {}", std::numeric_limits<Number>::max());
}

Complaint read_field(const Node& member, Hex<std::uint32_t> field) {
    if (member.kind != Node::Kind::text) return read_field(member, field.value);
    const std::string& text = member.text;
    const char* const end = text.data() + text.size();
    const bool hex = text.starts_with("0x") || text.starts_with("0X");
    const auto [stop, error] = std::from_chars(text.data() + (hex ? 2 : 0), end, field.value, 16);
    return hex && error == std::errc{} && stop == end ? Complaint{} : "a number, or hex such as \"0x1002\"";
}

/// `indent` is that of the line on which the value begins.
std::string laid_out(const Json& value, std::size_t levels, const std::string& indent) {
    if (!value.is_structured() || value.empty()) return json_line(value);
    const std::string deeper = indent + "  ";
    std::vector<std::string> items;
    for (const auto& item : value.items()) {
        const std::string key = value.is_object() ? json_line(item.key()) + ": " : "";
        items.push_back(key + laid_out(item.value(), levels > 0 ? levels - 1 : 0, deeper));
    }
    const std::string_view brackets = value.is_object() ? "{}" : "[]";
    if (levels == 0) {
        return fmt::format("{0}{3}{1}{3}{2}", brackets[0], fmt::join(items, ", "), brackets[1],
                           value.is_object() ? " " : "");
    }
    return fmt::format("{}\n{}{}\n{}{}", brackets[0], deeper, fmt::join(items, ",\n" + deeper), indent, brackets[1]);
}

}  // namespace

Json values_to_json(const KnobValues& values, std::span<const Knob> known) {
    Json object = Json::object();
    for (const Knob& knob : known) {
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
        const Knob* const knob = find_knob(lower_case(key));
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

opencl::Description read_description(const Document& document, const Node& object, std::uint32_t index) {
    if (object.kind != Node::Kind::object) throw document.error(object, "a device description must be an object");
    bool any_known = object.children.empty();
    const auto read = [&](const char* key, auto&& field) {
        const Node* const member = document.member(object, key);
        any_known = any_known || member != nullptr;
        if (member == nullptr || member->kind == Node::Kind::null) return;
        if (const Complaint allowed = read_field(*member, field))
            throw document.bad_value(*member, *allowed + ", or null");
    };
    opencl::Description device{.index = index};
    for_each_field(device, read);
    if (!any_known && document.member(object, "family") == nullptr) {
        throw document.error(object, "this is no device description; cnocl devices --json prints some");
    }
    read("index", device.index);
    return device;
}

opencl::Description description_from_json(const Json& object) {
    opencl::Description device{.index = object.value("index", 0U)};
    for_each_field(device, [&](const char* key, auto&& field) {
        if (object.contains(key) && !object.at(key).is_null()) read_back(object.at(key), field);
    });
    return device;
}

Json parse_json(std::string_view text, std::size_t* top_keys) {
    constexpr std::size_t most_members = 2048;  // The parser's time grows with the square of their number.
    std::vector<std::size_t> members;           // How many have been read at each level that is open.
    const auto limit_size = [&](int depth, Json::parse_event_t event, Json& /*value*/) {
        members.resize(static_cast<std::size_t>(depth) + 1);
        using Event = Json::parse_event_t;
        if (event == Event::value || event == Event::object_start || event == Event::array_start) ++members.back();
        if (event == Event::key && depth == 1 && top_keys != nullptr) ++*top_keys;
        if (members.size() > most_document_levels || members.back() > most_members) throw std::length_error{"JSON"};
        return true;
    };
    try {
        return Json::parse(plain_json(text), limit_size);
    } catch (const SyntaxFault&) {
        return {};
    } catch (const std::exception&) {
        return {};
    }
}

std::string json_line(const Json& value) {
    return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string json_text(const Json& value, std::size_t levels) {
    return laid_out(value, levels, "") + "\n";
}

}  // namespace cnocl
