#include "opencl/runtime/description.hpp"

#include <fmt/core.h>

namespace cnocl::opencl {

std::string label(const Description& device) {
    return fmt::format("device {} ({})", device.index, device.device_name);
}

}  // namespace cnocl::opencl
