#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "backend/plan/plan.hpp"
#include "opencl/runtime/device.hpp"

namespace cnocl {

/// What the user chose on the command line or through the C API.
struct DeviceChoice {
    std::optional<std::filesystem::path> config;  ///< Else CNOCL_CONFIG, else the default file if it exists.
    std::vector<std::string> devices;  ///< Indexes, PCI addresses, parts of names or "all"; else the config decides.
    ConfigEntry flags;                 ///< Values from the command line, which go before all of the config's.
};

/// A device together with the way to plan for it.
struct Card {
    opencl::Device device;
    Planner planner;  ///< From the config, the tuned results and the GPU's profile, as they were when it was made.
    DeviceChoice choice;
    std::string stamp;  ///< settings_stamp() from just before those files were read.
};

/// Changes whenever the config or the tuned results are saved, made or removed.
[[nodiscard]] std::string settings_stamp(const DeviceChoice& choice);

/// The cards to work on, by rising index; never empty. With no `threads` list that is every GPU, or with a notice a
/// CPU device where there is no GPU. Throws Error: bad_input for a bad config or choice, otherwise no_device.
[[nodiscard]] std::vector<Card> choose_cards(const DeviceChoice& choice = {});

/// Plans for a device that need not be here. One that the config does not list gets automatic settings and a note.
[[nodiscard]] Planner make_planner(const opencl::Description& device, const Config& config,
                                   const std::vector<TunedResult>& tuned, const ConfigEntry& flags = {});

/// The card's planner from the config and the tuned results as they are now. If the config no longer chooses the card,
/// its plans have no streams. Throws as load_config() does.
[[nodiscard]] Planner fresh_planner(const Card& card);

/// Whether the config leaves the device on for this algorithm, once it is chosen.
[[nodiscard]] bool is_enabled(const Config& config, const opencl::Description& device, const Algorithm& algorithm);

/// Says that an entry matches none of the devices, and what to write instead.
[[nodiscard]] std::string unmatched_text(const ConfigEntry& entry, const std::vector<opencl::Description>& devices);

/// The pure part of choose_cards(): the positions in `devices` of those to work on.
[[nodiscard]] std::vector<std::size_t> choose_devices(const std::vector<opencl::Description>& devices,
                                                      const Config& config, const std::vector<std::string>& selectors);

}  // namespace cnocl
