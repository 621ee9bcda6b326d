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

std::string with_pci_domain(const std::string& address) {
    return has_shape(address, "ff:ff.f") ? "0000:" + address : address;
}

}  // namespace

std::string ConfigEntry::place(std::string_view key) const {
    const auto found = lines.contains(key) ? lines.find(key) : lines.find("device");
    if (found == lines.end()) return fmt::format("\"{}\"", key);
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

}  // namespace cnocl
