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
    bool adjusts_intensity = false;  ///< Its intensity is from `devices`, and so is that of each of the card's streams.

    bool operator==(const ConfigEntry&) const = default;

    /// An entry of `threads` that sets an intensity is exactly one stream.
    [[nodiscard]] bool is_one_stream() const { return values.contains("intensity") && !adjusts_intensity; }

    [[nodiscard]] std::optional<std::uint32_t> option(std::string_view key) const;

    /// Takes over all that the other entry sets.
    void update(const ConfigEntry& other);

    /// The same for values from the command line, which no line of the file should be blamed for.
    void override_with(const ConfigEntry& flags);

    /// How an error about that key begins: `config.json, line 4: "worksize"`.
    [[nodiscard]] std::string place(std::string_view key) const;
};

struct Config {
    std::string file;                                 ///< Empty if there is no config.
    std::optional<std::vector<ConfigEntry>> threads;  ///< One for each stream. Without a list, every GPU is used.
    std::vector<ConfigEntry> devices;                 ///< Adjustments, which change only what they name.
    bool exit_on_lost_device = false;
};

/// Longer numbers are parts of names, such as 580.
inline constexpr std::uint32_t most_device_index = 99;

[[nodiscard]] bool is_index(std::string_view selector);

/// Whether `selector` means this device. It is "all", an index, a PCI address with or without its
/// domain, or a part of the device's or the board's name, in any letter case.
[[nodiscard]] bool selects(std::string_view selector, const opencl::Description& device);

/// Whether `threads` has an entry for the device.
[[nodiscard]] bool lists(const Config& config, const opencl::Description& device);

/// The device's most specific `threads`: those that name the algorithm, else its family, else no algorithm.
[[nodiscard]] std::vector<ConfigEntry> entries_for(const Config& config, const opencl::Description& device,
                                                   const Algorithm& algorithm);

/// The entries of `devices` that cover this device and algorithm, as one. Later ones win.
[[nodiscard]] ConfigEntry adjustments_for(const Config& config, const opencl::Description& device,
                                          const Algorithm& algorithm);

/// The entries of `threads`, or else one for the whole device, each on top of the adjustments.
[[nodiscard]] std::vector<ConfigEntry> adjusted(std::vector<ConfigEntry> entries, const ConfigEntry& adjustments);

}  // namespace cnocl
