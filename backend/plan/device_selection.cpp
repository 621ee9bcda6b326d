#include "backend/plan/device_selection.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "backend/config/config_file.hpp"
#include "support/error.hpp"
#include "support/log.hpp"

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
    return lists(config, device) && std::ranges::any_of(algorithms(), [&](const Algorithm& algorithm) {
               return std::ranges::all_of(entries_for(config, device, algorithm), &ConfigEntry::enabled);
           });
}

/// A card that has dropped off the bus must not stop the others, so a missing device is an error only if none is left.
std::vector<std::size_t> choose_listed(const Descriptions& devices, const Config& config,
                                       const std::vector<ConfigEntry>& threads) {
    std::vector<std::size_t> chosen =
        positions_where(devices, [&](const opencl::Description& device) { return has_work(config, device); });
    for (const ConfigEntry& entry : threads) {
        if (selects_any(entry.device, devices)) continue;
        const std::string message =
            fmt::format("{} {:?} matches no device: {}", entry.place("device"), entry.device, what_is_here(devices));
        if (chosen.empty()) throw Error{Status::bad_input, message};
        log::write(log::Level::warning, message);
    }
    if (!chosen.empty()) return chosen;
    throw Error{Status::no_device, fmt::format("{}: \"threads\" turns no device on; list one, or remove the key to use "
                                               "every GPU",
                                               config.file)};
}

std::vector<std::size_t> choose_automatically(const Descriptions& devices) {
    std::vector<std::size_t> gpus =
        positions_where(devices, [](const opencl::Description& device) { return device.device_type == "GPU"; });
    if (!gpus.empty()) return gpus;
    if (devices.empty()) throw Error{Status::no_device, "there is no OpenCL device; install the GPU's OpenCL driver"};
    // One only: two CPU runtimes would share the same cores.
    log::warning("no GPU found, so {} stands in; it is far slower than a GPU", label(devices.front()));
    return {0};
}

}  // namespace

std::vector<std::size_t> choose_devices(const Descriptions& devices, const Config& config,
                                        const std::vector<std::string>& selectors) {
    if (!selectors.empty()) return choose_named(devices, selectors);
    if (config.threads) return choose_listed(devices, config, *config.threads);
    return choose_automatically(devices);
}

Planner make_planner(const opencl::Description& device, const Config& config, const std::vector<TunedResult>& tuned) {
    return [=](const Algorithm& algorithm) {
        Plan plan = make_plan(device, algorithm,
                              {entries_for(config, device, algorithm), find_tuning(tuned, device, algorithm)});
        if (config.threads && !lists(config, device)) {
            plan.notes.push_back(
                fmt::format("{} does not list this device, so it is used only when chosen by name", config.file));
        }
        return plan;
    };
}

std::vector<Card> choose_cards(const DeviceChoice& choice) {
    const Config config = load_config(choice.config);
    const std::vector<opencl::Device> devices = opencl::find_devices();
    Descriptions descriptions;
    for (const opencl::Device& device : devices) descriptions.push_back(device.description);

    const std::vector<TunedResult> tuned = load_tuned();
    std::vector<Card> cards;
    for (const std::size_t position : choose_devices(descriptions, config, choice.devices)) {
        cards.push_back({devices[position], make_planner(descriptions[position], config, tuned)});
    }
    return cards;
}

}  // namespace cnocl
