#pragma once

#include <optional>
#include <string>

namespace cnocl {

/// What Windows itself knows of a card, whoever made it. A figure for which the card has no sensor is 0.
struct AdapterReading {
    double celsius = 0;
    double critical_celsius = 0;
    double fan_rpm = 0;
};

/// Of the card at this PCI address. That needs a driver for WDDM 2.4. `library` is gdi32.dll, or a stand-in for it.
[[nodiscard]] std::optional<AdapterReading> read_display_adapter(const std::string& pci, const std::string& library);

}  // namespace cnocl
