#include <nlohmann/json.hpp>
#include <set>

#include "backend/config/config_file.hpp"
#include "backend/config/device_options.hpp"
#include "backend/config/json.hpp"

namespace cnocl {
namespace {

Json entry_json(const ConfigEntry& entry) {
    Json object{{"device", is_index(entry.device) ? Json(std::stoul(entry.device)) : Json(entry.device)}};
    if (!entry.algo.empty()) object["algo"] = entry.algo;
    if (!entry.enabled) object["enabled"] = false;
    object.update(values_to_json(entry.options, device_options()));
    object.update(values_to_json(entry.values));
    return object;
}

Json knob_schema(const Knob& knob) {
    Json schema{{"description", knob.help}};
    switch (knob.kind) {
        case Knob::Kind::number:
            schema.update({{"type", "integer"}, {"minimum", knob.least}, {"maximum", knob.most}});
            break;
        case Knob::Kind::power_of_two:
            for (std::uint64_t value = knob.least; value <= knob.most; value *= 2) schema["enum"].push_back(value);
            break;
        case Knob::Kind::choice:
            schema["enum"] = knob.names;
            break;
        case Knob::Kind::flag:
            schema["type"] = "boolean";
            break;
    }
    return schema;
}

Json entry_schema(std::span<const Knob> options) {
    std::set<std::string> names;
    for (const Algorithm& algorithm : algorithms())
        names.insert({std::string{algorithm.name}, family_pattern(algorithm)});
    Json properties{
        {"device",
         {{"description", "The index or family that cnocl devices prints, a PCI address, part of a name, or all."},
          {"type", Json::array({"integer", "string"})},
          {"minimum", 0},
          {"maximum", most_device_index},
          {"minLength", 1}}},
        {"algo",
         {{"description", "One algorithm, by name or alias, or a family. Without it, the entry is for all."},
          {"type", "string"},
          {"examples", names}}},
        {"enabled", {{"description", "false turns this device off for these algorithms."}, {"type", "boolean"}}},
    };
    for (const Knob& option : options) properties[std::string{option.key}] = knob_schema(option);
    for (const Knob& knob : knobs()) properties[std::string{knob.key}] = knob_schema(knob);
    return {{"type", "object"},
            {"required", Json::array({"device"})},
            {"additionalProperties", false},
            {"properties", properties}};
}

}  // namespace

std::string config_text(const Config& config) {
    Json object{{"version", config_version}};
    if (config.exit_on_lost_device) object["on_lost_device"] = "exit";
    if (config.lists_cards) object["threads"] = Json::array();
    for (const ConfigEntry& entry : config.entries) {
        object[entry.is_stream ? "threads" : "devices"].push_back(entry_json(entry));
    }
    return json_text(object, 2);
}

std::string config_schema() {
    const Json threads{{"description", "One entry for each stream. Devices that are not listed are left alone."},
                       {"type", "array"},
                       {"maxItems", most_config_threads},
                       {"items", entry_schema({})}};
    const Json devices{{"description", "Adjustments. An entry changes only what it names, and later entries win."},
                       {"type", "array"},
                       {"maxItems", most_config_threads},
                       {"items", entry_schema(device_options())}};
    return json_text(
        {{"$schema", "http://json-schema.org/draft-07/schema#"},
         {"title", "cnocl config"},
         {"allowComments", true},
         {"allowTrailingCommas", true},
         {"type", "object"},
         {"additionalProperties", false},
         {"properties",
          {{"$schema", {{"type", "string"}}},
           {"version", {{"description", "Of the file's format."}, {"enum", Json::array({config_version})}}},
           {"on_lost_device", knob_schema(on_lost_device())},
           {"devices", devices},
           {"threads", threads}}}});
}

}  // namespace cnocl
