#include "autotune/children/config_values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "autotune/search/tuning_run.hpp"

namespace cnocl::autotune {
namespace {

/// Those of the entry's values that the tuner searches, with the number of streams.
KnobValues searched_values(const ConfigEntry& entry) {
    KnobValues values = entry.values;
    std::erase_if(values, [](const auto& value) { return !is_searched(*find_knob(value.first)); });
    if (const auto streams = entry.option("streams")) values["streams"] = *streams;
    return values;
}

bool is_in_the_way(const std::vector<ConfigEntry>& entries, const Candidate& winner) {
    const auto differs = [&](const ConfigEntry& entry) {
        const KnobValues values = searched_values(entry);
        return std::ranges::any_of(candidate_knobs(), [&](const Knob& knob) {
            return values.contains(knob.key) && values.at(knob.key) != winner.get(knob);
        });
    };
    return (entries.size() > 1 && entries.size() != winner.streams) || std::ranges::any_of(entries, differs);
}

}  // namespace

std::optional<Candidate> overridden_profile(const Config& config, const opencl::Description& device,
                                            const Algorithm& algorithm) {
    const std::vector<ConfigEntry> entries = entries_for(config, device, algorithm);
    const KnobValues searched = searched_values(entries.front());
    if (entries.size() == 1 && searched.empty()) return std::nullopt;
    ConfigEntry rest = entries.front();
    std::erase_if(rest.values, [&](const auto& value) { return searched.contains(value.first); });
    rest.options.erase("streams");
    return candidate_of(make_plan(device, algorithm, {{rest}}).streams);
}

std::vector<std::string> lines_to_delete(const Config& config, std::span<const opencl::Description> cards,
                                         const Algorithm& algorithm, const Candidate& winner) {
    std::map<std::size_t, std::set<std::string>> by_line;
    for (const opencl::Description& card : cards) {
        const std::vector<ConfigEntry> in_use = entries_for(config, card, algorithm);
        if (!is_in_the_way(in_use, winner)) continue;
        std::size_t streams = 0;
        for (const ConfigEntry& entry : config.entries) {
            const bool applies = !entries_for({.entries = {entry}}, card, algorithm).front().device.empty();
            if (!applies || (entry.is_stream && entry.algo != in_use.front().algo)) continue;
            // One entry of `threads` has to stay, since a card that has none is left alone.
            if (entry.is_stream && ++streams > 1) {
                by_line[entry.lines.at("device")].insert("the whole entry");
                continue;
            }
            for (const auto& [key, value] : searched_values(entry))
                by_line[entry.lines.find(key)->second].insert(fmt::format("\"{}\"", key));
        }
    }
    std::vector<std::string> lines;
    lines.reserve(by_line.size());
    for (const auto& [line, parts] : by_line) lines.push_back(fmt::format("line {}: {}", line, fmt::join(parts, ", ")));
    return lines;
}

}  // namespace cnocl::autotune
