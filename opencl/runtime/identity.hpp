#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "opencl/runtime/device_handle.hpp"

namespace cnocl::opencl {

/// A device as one platform shows it.
struct Sighting {
    Device device;
    std::size_t platform = 0;  ///< Tells platforms apart, and nothing else.
    std::string uuid;          ///< Empty if the driver has none.
};

/// Each card once, through its best driver, numbered: GPUs first, then by PCI address, then by name. Like cards
/// without an address keep the order that their platform gave them.
[[nodiscard]] std::vector<Device> distinct_devices(std::vector<Sighting> sightings);

}  // namespace cnocl::opencl
