#include "opencl/runtime/description.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace cnocl::opencl {

bool Description::has_extension(std::string_view name) const {
    return std::ranges::find(extensions, name) != extensions.end();
}

bool is_same_card(const Description& one, const Description& other) {
    return one.device_name == other.device_name && one.platform_name == other.platform_name && one.pci == other.pci &&
           (!one.pci.empty() || one.index == other.index);
}

std::string label(const Description& device) {
    return fmt::format("device {} ({}{}{})", device.index, device.device_name, device.pci.empty() ? "" : ", ",
                       device.pci);
}

}  // namespace cnocl::opencl
