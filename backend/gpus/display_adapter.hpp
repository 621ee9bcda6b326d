#pragma once

#include <string>

#include "backend/gpus/sensors.hpp"

namespace cnocl {

/// What Windows itself knows of the card at this PCI address, whoever made it: the core's temperature and the fan's
/// speed. That needs a discrete card and a driver for WDDM 2.4. `library` is gdi32.dll, or a stand-in for it.
[[nodiscard]] Sensors display_adapter_sensors(const std::string& pci, const std::string& library);

}  // namespace cnocl
