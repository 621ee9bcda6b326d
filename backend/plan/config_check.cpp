#include "backend/plan/config_check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "backend/plan/plan.hpp"
#include "support/error.hpp"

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

void check_device(const Config& config, const opencl::Description& device, std::span<const Algorithm> wanted,
                  Findings& findings) {
    std::map<std::string, FitCount> counts;
    for (const Algorithm& algorithm : wanted) {
        const std::vector<ConfigEntry> entries = entries_for(config, device, algorithm);
        if (!entries.empty()) try_plan(device, algorithm, entries, counts[entries.front().algo], findings);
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
    Findings findings;
    if (!config.threads) return findings;
    if (config.threads->empty())
        findings.warnings.push_back(config.file + ": \"threads\" is empty, so no device is used");
    std::vector<std::string> absent;
    for (const ConfigEntry& entry : *config.threads) {
        const auto selected = [&](const opencl::Description& device) { return selects(entry.device, device); };
        if (std::ranges::any_of(devices, selected) || std::ranges::count(absent, entry.device) > 0) continue;
        absent.push_back(entry.device);
        findings.warnings.push_back(
            fmt::format("{} {:?} matches no device here, so its memory and work-group sizes are not checked",
                        entry.place("device"), entry.device));
    }
    for (const opencl::Description& device : devices) check_device(config, device, wanted, findings);
    return findings;
}

}  // namespace cnocl
