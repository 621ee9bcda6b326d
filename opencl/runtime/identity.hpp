#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "opencl/runtime/device_handle.hpp"

namespace cnocl::opencl {

/// A device as one platform shows it.
struct Sighting {
    Device device;
    std::size_t platform = 0;    ///< Tells platforms apart, and nothing else.
    std::string uuid;            ///< Empty if the driver has none.
    bool has_pci_domain = true;  ///< AMD's own query lacks it, and the address then begins with 0000.
};

/// Gives the addresses that lack one their PCI domain, from Linux's list of devices. Cards that a platform lists at the
/// same address take those domains in order. If there are too few, as always on Windows, the rest are listed twice.
void find_pci_domains(std::vector<Sighting>& sightings, const std::filesystem::path& pci_devices);

/// Each card once, through its best driver, numbered: GPUs first, then by PCI address, then by name. Like cards
/// without an address keep the order that their platform gave them.
[[nodiscard]] std::vector<Device> distinct_devices(std::vector<Sighting> sightings);

}  // namespace cnocl::opencl
