#include "backend/plan/config_check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "backend/plan/device_selection.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace cnocl {
namespace {

/// For a device's entries with the same `algo`: which of the algorithms that they cover fit the device.
struct FitCount {
    std::size_t fitting = 0;
    std::vector<std::string_view> failing;
    std::string first_failure;
};

void add_once(std::vector<std::string>& messages, const std::string& message) {
    if (std::ranges::count(messages, message) == 0) messages.push_back(message);
}

void try_plan(const opencl::Description& device, const Algorithm& algorithm, const std::vector<ConfigEntry>& entries,
              FitCount& count, Findings& findings) {
    try {
        const Plan plan = make_plan(device, algorithm, {entries});
        ++count.fitting;
        // The notes that a plan without the config has too are about the device, not about the config.
        const std::vector<std::string> usual = make_plan(device, algorithm).notes;
        for (const std::string& note : plan.notes) {
            if (std::ranges::count(usual, note) == 0) add_once(findings.warnings, note);
        }
    } catch (const Error& error) {
        if (error.status() != Status::bad_input) return;  // The device cannot run it under any config.
        if (count.failing.empty()) count.first_failure = error.what();
        count.failing.push_back(algorithm.name);
    }
}

/// An entry for one card beside an entry for "all" reads like an adjustment, but in `threads` it is a further stream.
void warn_of_lone_values(const std::vector<ConfigEntry>& entries, Findings& findings) {
    for (const ConfigEntry& entry : entries) {
        if (lower_case(entry.device) == "all" || entry.values.contains("intensity")) continue;
        const auto lone = std::ranges::find_if(entry.values, [&](const auto& value) {
            return std::ranges::any_of(entries,
                                       [&](const ConfigEntry& other) { return !other.values.contains(value.first); });
        });
        if (lone == entry.values.end()) continue;
        add_once(findings.warnings,
                 fmt::format("{} is set for only one of this card's {} streams, since each entry of \"threads\" is a "
                             "stream of its own; to change the whole card, rename the list to \"devices\"",
                             entry.place(lone->first), entries.size()));
    }
}

/// Returns whether the config is meant for this rig, which it is unless its streams are all for devices that are
/// absent.
bool warn_of_absent(const Config& config, const std::vector<opencl::Description>& devices, Findings& findings) {
    bool meant_for_here =
        std::ranges::none_of(config.entries, [](const ConfigEntry& entry) { return entry.is_stream && entry.enabled; });
    std::vector<std::string> absent;
    for (const ConfigEntry& entry : config.entries) {
        const auto selected = [&](const opencl::Description& device) { return selects(entry.device, device); };
        const bool present = std::ranges::any_of(devices, selected);
        const bool several = !present && entry.device.find(',') != std::string::npos;
        meant_for_here = meant_for_here || (entry.is_stream && (present || several));
        if (present || std::ranges::count(absent, entry.device) > 0) continue;
        absent.push_back(entry.device);
        findings.warnings.push_back(
            several ? unmatched_text(entry, devices)
                    : fmt::format("{} {:?} matches no device here, so its memory and work-group sizes are not checked",
                                  entry.place("device"), entry.device));
    }
    return meant_for_here;
}

void find_mining_devices(const Config& config, const std::vector<opencl::Description>& devices, bool meant_for_here,
                         Findings& findings) {
    if (devices.empty() && !config.lists_cards) return;
    try {
        for (const std::size_t position : choose_devices(devices, config, {}))
            findings.mining.push_back(devices[position]);
    } catch (const Error& error) {
        if (meant_for_here) findings.errors.emplace_back(error.what());
    }
}

void check_device(const Config& config, const opencl::Description& device, std::span<const Algorithm> wanted,
                  Findings& findings) {
    std::map<std::string, FitCount> counts;
    for (const Algorithm& algorithm : wanted) {
        const std::vector<ConfigEntry> entries = entries_for(config, device, algorithm);
        if (entries.front().device.empty()) continue;
        const auto is_for_all = [&](const ConfigEntry& entry) { return lower_case(entry.device) == "all"; };
        if (entries.size() > 1 && std::ranges::any_of(entries, is_for_all)) warn_of_lone_values(entries, findings);
        try_plan(device, algorithm, entries, counts[entries.front().algo], findings);
    }
    for (const auto& [algo, count] : counts) {
        if (count.failing.empty()) continue;
        std::string message = count.first_failure;
        if (count.fitting > 0) {
            message += fmt::format(". The entry covers {} algorithms and fails for {}; \"algo\" narrows it",
                                   count.fitting + count.failing.size(), fmt::join(count.failing, ", "));
        }
        (count.fitting > count.failing.size() ? findings.warnings : findings.errors).push_back(message);
    }
}

}  // namespace

Findings check_config(const Config& config, const std::vector<opencl::Description>& devices,
                      std::span<const Algorithm> wanted) {
    Findings findings{.resting = why_cards_rest(devices, config, wanted)};
    find_mining_devices(config, devices, warn_of_absent(config, devices, findings), findings);
    for (const opencl::Description& device : devices) check_device(config, device, wanted, findings);
    return findings;
}

}  // namespace cnocl
