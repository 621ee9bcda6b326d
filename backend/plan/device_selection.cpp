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

std::vector<ConfigEntry> all_entries(const Config& config, const opencl::Description& device,
                                     const Algorithm& algorithm) {
    return adjusted(entries_for(config, device, algorithm), adjustments_for(config, device, algorithm));
}

bool has_work(const Config& config, const opencl::Description& device) {
    return std::ranges::any_of(algorithms(),
                               [&](const Algorithm& algorithm) { return is_enabled(config, device, algorithm); });
}

/// A card that has dropped off the bus must not stop the others, so a missing device is an error only if none is left.
std::vector<std::size_t> choose_listed(const Descriptions& devices, const Config& config) {
    std::vector<std::size_t> chosen = positions_where(
        devices, [&](const opencl::Description& device) { return lists(config, device) && has_work(config, device); });
    for (const ConfigEntry& entry : *config.threads) {
        if (selects_any(entry.device, devices)) continue;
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
    return std::ranges::any_of(config.devices, [&](const ConfigEntry& entry) {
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
    return config.threads ? choose_listed(devices, config) : choose_automatically(devices, config);
}

bool is_enabled(const Config& config, const opencl::Description& device, const Algorithm& algorithm) {
    return std::ranges::all_of(all_entries(config, device, algorithm), &ConfigEntry::enabled);
}

std::string unmatched_text(const ConfigEntry& entry, const Descriptions& devices) {
    const bool several = entry.device.find(',') != std::string::npos;
    return fmt::format(
        "{} {:?} matches no device: {}", entry.place("device"), entry.device,
        several ? "an entry names one device, or \"all\"; write an entry for each" : what_is_here(devices));
}

Planner make_planner(const opencl::Description& device, const Config& config, const std::vector<TunedResult>& tuned,
                     const ConfigEntry& flags) {
    return [=](const Algorithm& algorithm) {
        std::vector<ConfigEntry> entries = all_entries(config, device, algorithm);
        if (flags.option("streams")) {
            entries.resize(1);
            entries.front().adjusts_intensity = true;
        }
        for (ConfigEntry& entry : entries) entry.override_with(flags);
        Plan plan = make_plan(device, algorithm, {entries, find_tuning(tuned, device, algorithm)});
        plan.limits.exit_when_lost = config.exit_on_lost_device;
        if (config.threads && !lists(config, device)) {
            plan.notes.push_back(
                fmt::format("{} does not list this device, so it is used only when chosen by name", config.file));
        }
        return plan;
    };
}

Planner fresh_planner(const Card& card) {
    const Config config = load_config(card.choice.config);
    const opencl::Description& device = card.device.description;
    if (!card.choice.devices.empty() || !config.threads || lists(config, device)) {
        return make_planner(device, config, load_tuned(), card.choice.flags);
    }
    const Plan off{.summary = fmt::format("{} is turned off, since {} does not list it", label(device), config.file)};
    return [off](const Algorithm& /*algorithm*/) { return Plan{off}; };
}

std::string settings_stamp(const DeviceChoice& choice) {
    std::string stamp;
    for (const std::filesystem::path& file : {config_path(choice.config), tuned_file()}) {
        std::error_code missing;
        const auto time = std::filesystem::last_write_time(file, missing).time_since_epoch().count();
        stamp += fmt::format("{} {} ", time, std::filesystem::file_size(file, missing));
    }
    return stamp;
}

std::vector<Card> choose_cards(const DeviceChoice& choice) {
    const std::string stamp = settings_stamp(choice);
    const Config config = load_config(choice.config);
    const std::vector<opencl::Device> devices = opencl::find_devices();
    Descriptions descriptions;
    for (const opencl::Device& device : devices) descriptions.push_back(device.description);

    const std::vector<TunedResult> tuned = load_tuned();
    std::vector<Card> cards;
    for (const std::size_t position : choose_devices(descriptions, config, choice.devices)) {
        cards.push_back(
            {devices[position], make_planner(descriptions[position], config, tuned, choice.flags), choice, stamp});
    }
    return cards;
}

}  // namespace cnocl
