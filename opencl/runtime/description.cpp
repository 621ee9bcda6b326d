#include "opencl/runtime/description.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace cnocl::opencl {

bool Description::has_extension(std::string_view name) const {
    return std::ranges::find(extensions, name) != extensions.end();
}

std::string label(const Description& device) {
    return fmt::format("device {} ({}{}{})", device.index, device.device_name, device.pci.empty() ? "" : ", ",
                       device.pci);
}

}  // namespace cnocl::opencl
