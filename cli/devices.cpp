#include "cli/devices.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "backend/config/descriptions.hpp"
#include "backend/config/json.hpp"
#include "backend/gpus/family.hpp"
#include "backend/gpus/limits.hpp"
#include "backend/plan/device_selection.hpp"
#include "support/text.hpp"

namespace cnocl::cli {
namespace {

void print_device(const opencl::Description& device) {
    const std::string board = device.board_name.empty() ? "" : fmt::format(" ({})", device.board_name);
    const auto line = [](std::string_view name, const std::string& text) {
        fmt::print("   {:<9}{}\n", name, printable(text));
    };
    fmt::print("{:<3}{}\n", device.index, printable(device.device_name + board));
    line("family", fmt::format("{}, {}", identify(device).family, device.device_type));
    line("PCI", device.pci.empty() ? "not reported" : device.pci);
    line("driver", fmt::format("{}, {}", device.platform_name, device.driver_version));
    line("compute",
         fmt::format("{} units at {} MHz, work-groups of up to {}, {} KiB of local memory", device.compute_units,
                     device.clock_mhz, device.max_work_group_size, device.local_mem / 1024));
    line("memory",
         fmt::format("{} MiB, in buffers of up to {} MiB", device.global_mem / mebibyte, device.max_alloc / mebibyte));
}

}  // namespace

void run_devices(const DevicesOptions& options) {
    const std::vector<opencl::Description> devices = describe_devices();
    Json list = Json::array();
    for (const std::size_t position :
         choose_devices(devices, {}, options.devices.empty() ? std::vector<std::string>{"all"} : options.devices)) {
        list.push_back(description_to_json(devices[position]));
        if (!options.json) print_device(devices[position]);
    }
    if (options.json) fmt::print("{}", json_text({{"devices", list}}));
}

}  // namespace cnocl::cli
