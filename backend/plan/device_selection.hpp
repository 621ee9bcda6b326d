#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "backend/plan/plan.hpp"
#include "opencl/runtime/device.hpp"

namespace cnocl {

/// What the user chose on the command line or through the C API.
struct DeviceChoice {
    std::optional<std::filesystem::path> config;  ///< Else CNOCL_CONFIG, else the default file if it exists.
    std::vector<std::string> devices;  ///< Indexes, PCI addresses, parts of names or "all"; else the config decides.
};

/// What the user has stored.
struct SavedSettings {
    Config config;
    std::vector<TunedResult> tuned;
};

/// A device together with the way to plan for it.
struct Card {
    opencl::Device device;
    Planner planner;  ///< From the config, the tuned results and the GPU's profile, as they were when it was made.
};

/// Throws as load_config() does.
[[nodiscard]] SavedSettings load_settings(const DeviceChoice& choice);

/// The cards to work on, by rising index; never empty. With no `threads` list that is every GPU, or with a notice a
/// CPU device where there is no GPU. Throws Error: bad_input for a bad config or choice, otherwise no_device.
[[nodiscard]] std::vector<Card> choose_cards(const DeviceChoice& choice = {});
[[nodiscard]] std::vector<Card> choose_cards(const DeviceChoice& choice, const SavedSettings& settings);

/// Plans for a device that need not be here. One that the config does not list gets automatic settings and a note.
/// `flags` are values from the command line, which go before all of the config's.
[[nodiscard]] Planner make_planner(const opencl::Description& device, const SavedSettings& settings,
                                   const ConfigEntry& flags = {});

/// Whether the config leaves the device on for this algorithm, once it is chosen.
[[nodiscard]] bool is_enabled(const Config& config, const opencl::Description& device, const Algorithm& algorithm);

/// For each GPU that the config keeps from all of these algorithms, a sentence with the cause and the cure.
[[nodiscard]] std::vector<std::string> why_cards_rest(const std::vector<opencl::Description>& devices,
                                                      const Config& config,
                                                      std::span<const Algorithm> wanted = algorithms());

/// The value of `device` that chooses this one, as JSON.
[[nodiscard]] std::string selector_text(const opencl::Description& device);

/// Says that an entry matches none of the devices, and what to write instead.
[[nodiscard]] std::string unmatched_text(const ConfigEntry& entry, const std::vector<opencl::Description>& devices);

/// The pure part of choose_cards(): the positions in `devices` of those to work on.
[[nodiscard]] std::vector<std::size_t> choose_devices(const std::vector<opencl::Description>& devices,
                                                      const Config& config, const std::vector<std::string>& selectors);

}  // namespace cnocl
