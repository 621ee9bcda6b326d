#include "backend/config/config.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "backend/gpus/family.hpp"
#include "support/text.hpp"

namespace cnocl {
namespace {

/// Whether the text has this shape, where '9' stands for a decimal digit and 'f' for a hex digit.
bool has_shape(std::string_view text, std::string_view shape) {
    return std::ranges::equal(text, shape, [](char given, char wanted) {
        const bool decimal = given >= '0' && given <= '9';
        if (wanted == 'f') return decimal || (given >= 'a' && given <= 'f');
        return wanted == '9' ? decimal : given == wanted;
    });
}

/// In the form that `cnocl devices` prints. lspci leaves the domain out, and nvidia-smi gives it eight digits.
std::string with_pci_domain(const std::string& address) {
    if (has_shape(address, "ffffffff:ff:ff.f") && address.starts_with("0000")) return address.substr(4);
    return has_shape(address, "ff:ff.f") ? "0000:" + address : address;
}

}  // namespace

std::optional<std::uint32_t> ConfigEntry::option(std::string_view key) const {
    return options.contains(key) ? std::optional{options.at(key)} : std::nullopt;
}

void ConfigEntry::update(const ConfigEntry& other) {
    if (!other.device.empty()) {
        device = other.device;
        algo = other.algo;
        file = other.file;
        is_stream = other.is_stream;
    }
    if (!other.enabled || other.lines.contains("enabled")) enabled = other.enabled;
    for (const auto& [key, value] : other.values) values[key] = value;
    for (const auto& [key, value] : other.options) options[key] = value;
    for (const auto& [key, line] : other.lines) lines[key] = line;
}

std::string ConfigEntry::place(std::string_view key) const {
    const auto found = lines.contains(key) ? lines.find(key) : lines.find("device");
    if (found == lines.end()) return fmt::format("\"{}\"", key);
    if (found->second == 0) return fmt::format("--{}", key);
    return fmt::format("{}, line {}: \"{}\"", file, found->second, key);
}

bool is_index(std::string_view selector) {
    return has_shape(selector, "9") || has_shape(selector, "99");
}

bool selects(std::string_view selector, const opencl::Description& device) {
    const std::string text = with_pci_domain(lower_case(selector));
    if (text.empty()) return false;
    if (text == "all") return true;
    if (is_index(text)) return std::stoul(text) == device.index;
    if (has_shape(text, "ffff:ff:ff.f")) return text == with_pci_domain(lower_case(device.pci));
    // A card's name need not have its family or its maker in it.
    if (std::ranges::count(family_names(), text) > 0 && family_of(device).name == text) return true;
    if (text == "radeon" && family_of(device).amd_generation != 0) return true;
    return lower_case(device.device_name + "\n" + device.board_name).find(text) != std::string::npos;
}

bool leaves_alone(const Config& config, const opencl::Description& device) {
    return config.lists_cards && std::ranges::none_of(config.entries, [&](const ConfigEntry& entry) {
               return entry.is_stream && selects(entry.device, device);
           });
}

std::vector<ConfigEntry> entries_for(const Config& config, const opencl::Description& device,
                                     const Algorithm& algorithm, const ConfigEntry& flags) {
    // Entries for the whole card add up, and later ones win. Of the streams, only the most specific count.
    const std::array<std::string, 3> most_specific_first{std::string{algorithm.name}, family_pattern(algorithm), ""};
    ConfigEntry whole_card;
    std::map<std::ptrdiff_t, std::vector<ConfigEntry>> streams;
    for (const ConfigEntry& entry : config.entries) {
        const auto rank = std::ranges::find(most_specific_first, entry.algo) - most_specific_first.begin();
        if (rank == std::ssize(most_specific_first) || !selects(entry.device, device)) continue;
        entry.is_stream ? streams[rank].push_back(entry) : whole_card.update(entry);
    }

    std::vector<ConfigEntry> entries = streams.empty() ? std::vector<ConfigEntry>(1) : streams.begin()->second;
    if (entries.size() == 1 && entries.front().values.contains("intensity")) entries.front().options["streams"] = 1;
    if (flags.option("streams")) entries.resize(1);
    for (ConfigEntry& entry : entries) {
        ConfigEntry merged = whole_card;
        merged.update(entry);
        merged.update(flags);
        for (const auto& [key, value] : flags.values) merged.lines[std::string{key}] = 0;
        entry = merged;
    }
    return entries;
}

}  // namespace cnocl
