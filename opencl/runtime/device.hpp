#pragma once

#include <vector>

#include "opencl/runtime/device_handle.hpp"

namespace cnocl::opencl {

/// Every device, GPUs first, in an order that does not depend on the order of platforms. A card seen through two
/// platforms is listed once. Throws Error (no_device), naming the cause and the cure, if there is none.
[[nodiscard]] std::vector<Device> find_devices();

/// The device that was described earlier, or in another process. Throws Error (no_device) if it is not there.
[[nodiscard]] Device open_device(const Description& wanted);

/// Whether anything in this process has started an OpenCL driver.
[[nodiscard]] bool driver_is_loaded();

}  // namespace cnocl::opencl
