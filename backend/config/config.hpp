#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/core/algorithm.hpp"
#include "backend/core/knob_values.hpp"
#include "opencl/runtime/description.hpp"

namespace cnocl {

/// One element of a config's `threads` or `devices`.
struct ConfigEntry {
    std::string device;  ///< As selects() takes it.
    std::string algo;    ///< An algorithm's own name, a family as "cn-heavy/*", or empty for all.
    bool enabled = true;
    KnobValues values;
    KnobValues options;  ///< Of device_options(), which only `devices` may have.
    std::string file;
    std::map<std::string, std::size_t, std::less<>> lines;  ///< Of each key that the file gave; 0 for a flag.
    bool is_stream = false;  ///< It is from `threads`, and so stands for one stream and not for the whole card.

    bool operator==(const ConfigEntry&) const = default;

    [[nodiscard]] std::optional<std::uint32_t> option(std::string_view key) const;

    /// Takes over all that the other entry sets.
    void update(const ConfigEntry& other);

    /// How an error about that key begins: `config.json, line 4: "worksize"`.
    [[nodiscard]] std::string place(std::string_view key) const;
};

struct Config {
    std::string file;                  ///< Empty if there is no config.
    std::vector<ConfigEntry> entries;  ///< Of both lists.
    bool lists_cards = false;          ///< It has `threads`, and so leaves alone the cards that have no stream there.
    bool exit_on_lost_device = false;
};

/// Longer numbers are parts of names, such as 580.
inline constexpr std::uint32_t most_device_index = 99;

[[nodiscard]] bool is_index(std::string_view selector);

/// Whether `selector` means this device. It is "all", an index, a PCI address with or without its
/// domain, a family, or a part of the device's or the board's name, in any letter case. "radeon" means all of AMD's
/// families.
[[nodiscard]] bool selects(std::string_view selector, const opencl::Description& device);

/// Whether the config has `threads`, and none of them is for the device.
[[nodiscard]] bool leaves_alone(const Config& config, const opencl::Description& device);

/// All that the config and the command line's flags say about this device and algorithm. Several entries are one stream
/// each. A single one is for all streams, whose number is its option "streams" or else automatic. Never empty.
[[nodiscard]] std::vector<ConfigEntry> entries_for(const Config& config, const opencl::Description& device,
                                                   const Algorithm& algorithm, const ConfigEntry& flags = {});

}  // namespace cnocl
