#include "backend/plan/device_selection.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "backend/config/config_file.hpp"
#include "support/error.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

namespace cnocl {
namespace {

using Descriptions = std::vector<opencl::Description>;

template <typename Predicate>
std::vector<std::size_t> positions_where(const Descriptions& devices, Predicate wanted) {
    std::vector<std::size_t> positions;
    for (std::size_t position = 0; position < devices.size(); ++position) {
        if (wanted(devices[position])) positions.push_back(position);
    }
    return positions;
}

bool selects_any(std::string_view selector, const Descriptions& devices) {
    return std::ranges::any_of(devices, [&](const opencl::Description& device) { return selects(selector, device); });
}

std::string what_is_here(const Descriptions& devices) {
    std::vector<std::string> labels;
    for (const opencl::Description& device : devices) labels.push_back(label(device));
    if (labels.empty()) return "there is none";
    return fmt::format("this machine has {}; see cnocl devices", fmt::join(labels, ", "));
}

std::vector<std::size_t> choose_named(const Descriptions& devices, const std::vector<std::string>& selectors) {
    for (const std::string& selector : selectors) {
        if (selects_any(selector, devices)) continue;
        throw Error{Status::bad_input, fmt::format("no device matches {:?}: {}", selector, what_is_here(devices))};
    }
    return positions_where(devices, [&](const opencl::Description& device) {
        return std::ranges::any_of(selectors, [&](const std::string& selector) { return selects(selector, device); });
    });
}

bool has_work(const Config& config, const opencl::Description& device) {
    return std::ranges::any_of(algorithms(),
                               [&](const Algorithm& algorithm) { return is_enabled(config, device, algorithm); });
}

/// A card that has dropped off the bus must not stop the others, so a missing device is an error only if none is left.
std::vector<std::size_t> choose_listed(const Descriptions& devices, const Config& config) {
    std::vector<std::size_t> chosen = positions_where(devices, [&](const opencl::Description& device) {
        return !leaves_alone(config, device) && has_work(config, device);
    });
    for (const ConfigEntry& entry : config.entries) {
        if (!entry.is_stream || selects_any(entry.device, devices)) continue;
        if (chosen.empty()) throw Error{Status::bad_input, unmatched_text(entry, devices)};
        log::write(log::Level::warning, unmatched_text(entry, devices));
    }
    if (!chosen.empty()) return chosen;
    throw Error{Status::no_device,
                fmt::format("{}: no device mines, since \"threads\" turns none on, and those that it does not list are "
                            "left alone; to change or turn off one card and keep the others, use \"devices\" instead",
                            config.file)};
}

/// Whether `devices` turns on this very device, which is how one that is no GPU gets to mine.
bool is_switched_on(const Config& config, const opencl::Description& device) {
    return std::ranges::any_of(config.entries, [&](const ConfigEntry& entry) {
        return entry.enabled && entry.lines.contains("enabled") && lower_case(entry.device) != "all" &&
               selects(entry.device, device);
    });
}

std::vector<std::size_t> choose_automatically(const Descriptions& devices, const Config& config) {
    if (devices.empty()) throw Error{Status::no_device, "there is no OpenCL device; install the GPU's OpenCL driver"};
    std::vector<std::size_t> chosen = positions_where(devices, [&](const opencl::Description& device) {
        return device.device_type == "GPU" || is_switched_on(config, device);
    });
    if (chosen.empty()) {
        // One only: two CPU runtimes would share the same cores.
        log::warning("no GPU found, so {} is used; it is far slower than a GPU", label(devices.front()));
        chosen = {0};
    }
    std::erase_if(chosen, [&](std::size_t position) { return !has_work(config, devices[position]); });
    if (!chosen.empty()) return chosen;
    throw Error{
        Status::no_device,
        fmt::format("{}: no device mines, since \"devices\" turns them all off; set \"enabled\" to true for one",
                    config.file)};
}

}  // namespace

std::vector<std::size_t> choose_devices(const Descriptions& devices, const Config& config,
                                        const std::vector<std::string>& selectors) {
    if (!selectors.empty()) return choose_named(devices, selectors);
    return config.lists_cards ? choose_listed(devices, config) : choose_automatically(devices, config);
}

bool is_enabled(const Config& config, const opencl::Description& device, const Algorithm& algorithm) {
    return std::ranges::all_of(entries_for(config, device, algorithm), &ConfigEntry::enabled);
}

std::vector<std::string> why_cards_rest(const Descriptions& devices, const Config& config,
                                        std::span<const Algorithm> wanted) {
    std::vector<std::string> sentences;
    for (const opencl::Description& device : devices) {
        const auto is_on = [&](const Algorithm& algorithm) { return is_enabled(config, device, algorithm); };
        if (device.device_type != "GPU") continue;
        if (leaves_alone(config, device)) {
            sentences.push_back(fmt::format(
                R"({} will not mine, since "threads" in {} does not list it; to turn it on, add {{"device": {}}} there)",
                label(device), config.file, selector_text(device)));
        } else if (std::ranges::none_of(wanted, is_on)) {
            const std::vector<ConfigEntry> entries = entries_for(config, device, wanted.front());
            sentences.push_back(
                fmt::format("{} will not mine, since it is turned off by {}; to turn it on, set that to true",
                            label(device), std::ranges::find(entries, false, &ConfigEntry::enabled)->place("enabled")));
        }
    }
    return sentences;
}

std::string selector_text(const opencl::Description& device) {
    return device.pci.empty() ? std::to_string(device.index) : in_quotes(device.pci);
}

std::string unmatched_text(const ConfigEntry& entry, const Descriptions& devices) {
    const bool several = entry.device.find(',') != std::string::npos;
    return fmt::format(
        "{} {:?} matches no device: {}", entry.place("device"), entry.device,
        several ? "an entry names one device, or \"all\"; write an entry for each" : what_is_here(devices));
}

Planner make_planner(const opencl::Description& device, const SavedSettings& settings, const ConfigEntry& flags) {
    return [device, flags, saved = std::make_shared<const SavedSettings>(settings)](const Algorithm& algorithm) {
        const auto& [config, tuned] = *saved;
        Plan plan = make_plan(device, algorithm, {entries_for(config, device, algorithm, flags), tuned});
        plan.limits.exit_when_lost = config.exit_on_lost_device;
        if (leaves_alone(config, device)) {
            plan.notes.push_back(
                fmt::format("{} does not list this device, so it is used only when chosen by name", config.file));
        }
        return plan;
    };
}

SavedSettings load_settings(const DeviceChoice& choice) {
    return {load_config(choice.config), load_tuned()};
}

std::vector<Card> choose_cards(const DeviceChoice& choice) {
    return choose_cards(choice, load_settings(choice));
}

std::vector<Card> choose_cards(const DeviceChoice& choice, const SavedSettings& settings) {
    const std::vector<opencl::Device> devices = opencl::find_devices();
    Descriptions descriptions;
    for (const opencl::Device& device : devices) descriptions.push_back(device.description);

    std::vector<Card> cards;
    for (const std::size_t position : choose_devices(descriptions, settings.config, choice.devices)) {
        cards.push_back({devices[position], make_planner(descriptions[position], settings)});
    }
    return cards;
}

}  // namespace cnocl
