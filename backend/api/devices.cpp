#include <cnocl/cnocl.h>
#include <fmt/core.h>

#include <cstddef>
#include <span>

#include "backend/api/boundary.hpp"
#include "backend/plan/device_selection.hpp"
#include "support/error.hpp"

using namespace cnocl;

namespace {

constexpr std::size_t first_device_size = offsetof(cnocl_device, pci) + sizeof(cnocl_device::pci);

/// `field` holds zeros, and keeps its last.
void put(std::span<char> field, std::string_view text) {
    text.copy(field.data(), field.size() - 1);
}

bool is_enabled_by_default(const opencl::Description& device) {
    try {
        const auto index_of = [](const Card& card) { return card.device.description.index; };
        return std::ranges::count(choose_cards(), device.index, index_of) > 0;
    } catch (const Error&) {
        return false;  // The config is broken, or turns every device off.
    }
}

cnocl_device to_c(const opencl::Description& device) {
    cnocl_device result{};
    result.index = device.index;
    result.is_gpu = device.device_type == "GPU" ? 1 : 0;
    result.compute_units = device.compute_units;
    result.memory_bytes = device.global_mem;
    put(result.name, device.product_name());
    put(result.platform, device.platform_name);
    put(result.driver, device.driver_version);
    put(result.pci, device.pci);
    return result;
}

}  // namespace

cnocl_status cnocl_device_count(uint32_t* count) {
    return api::guarded([&] {
        api::require(count != nullptr, "count");
        *count = static_cast<std::uint32_t>(opencl::find_devices().size());
    });
}

cnocl_status cnocl_device_get(uint32_t index, cnocl_device* device) {
    return api::guarded([&] {
        api::require(device != nullptr, "device");
        const std::vector<opencl::Device> devices = opencl::find_devices();
        if (index >= devices.size()) {
            throw Error{Status::bad_input,
                        fmt::format("there is no device {}; the last index is {}", index, devices.size() - 1)};
        }
        cnocl_device filled = to_c(devices[index].description);
        if (device->size > first_device_size)
            filled.enabled = is_enabled_by_default(devices[index].description) ? 1 : 0;
        api::fill(*device, filled, first_device_size, "cnocl_device");
    });
}
