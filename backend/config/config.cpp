#include "backend/config/config.hpp"

#include <fmt/core.h>

#include <algorithm>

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
    }
    if (!other.enabled || other.lines.contains("enabled")) enabled = other.enabled;
    for (const auto& [key, value] : other.values) values[key] = value;
    for (const auto& [key, value] : other.options) options[key] = value;
    for (const auto& [key, line] : other.lines) lines[key] = line;
}

void ConfigEntry::override_with(const ConfigEntry& flags) {
    if (flags.values.contains("intensity") && !is_one_stream()) adjusts_intensity = true;
    update(flags);
    for (const auto& [key, value] : flags.values) lines[std::string{key}] = 0;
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
    return lower_case(device.device_name + "\n" + device.board_name).find(text) != std::string::npos;
}

bool lists(const Config& config, const opencl::Description& device) {
    return config.threads && std::ranges::any_of(*config.threads, [&](const ConfigEntry& entry) {
               return selects(entry.device, device);
           });
}

std::vector<ConfigEntry> entries_for(const Config& config, const opencl::Description& device,
                                     const Algorithm& algorithm) {
    std::vector<ConfigEntry> entries;
    if (!config.threads) return entries;
    for (const std::string& algo : {std::string{algorithm.name}, family_pattern(algorithm), std::string{}}) {
        for (const ConfigEntry& entry : *config.threads) {
            if (entry.algo == algo && selects(entry.device, device)) entries.push_back(entry);
        }
        if (!entries.empty()) break;
    }
    return entries;
}

ConfigEntry adjustments_for(const Config& config, const opencl::Description& device, const Algorithm& algorithm) {
    ConfigEntry merged;
    for (const ConfigEntry& entry : config.devices) {
        const bool covers =
            entry.algo.empty() || entry.algo == algorithm.name || entry.algo == family_pattern(algorithm);
        if (covers && selects(entry.device, device)) merged.update(entry);
    }
    merged.adjusts_intensity = merged.values.contains("intensity");
    return merged;
}

std::vector<ConfigEntry> adjusted(std::vector<ConfigEntry> entries, const ConfigEntry& adjustments) {
    if (entries.empty()) return {adjustments};
    for (ConfigEntry& entry : entries) {
        ConfigEntry merged = adjustments;
        merged.update(entry);
        merged.adjusts_intensity = merged.adjusts_intensity && !entry.values.contains("intensity");
        entry = merged;
    }
    return entries;
}

}  // namespace cnocl
