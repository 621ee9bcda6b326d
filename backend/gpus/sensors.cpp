#include "backend/gpus/sensors.hpp"

#include <fstream>

#include "support/process.hpp"

namespace cnocl::autotune {
namespace {

template <typename... Args>
auto nvml_function(const std::string& library, const char* name) {
    return reinterpret_cast<int (*)(Args...)>(os::find_symbol(library, name));
}

/// NVML's calls return 0 for success, and its devices are opaque pointers.
PowerMeter nvml_meter(const std::string& pci, const std::string& library) {
    const auto initialise = nvml_function<>(library, "nvmlInit_v2");
    const auto find = nvml_function<const char*, void**>(library, "nvmlDeviceGetHandleByPciBusId_v2");
    const auto read = nvml_function<void*, unsigned*>(library, "nvmlDeviceGetPowerUsage");
    if (initialise == nullptr || find == nullptr || read == nullptr) return {};
    void* device = nullptr;
    if (initialise() != 0 || find(pci.c_str(), &device) != 0) return {};
    return [=] {
        unsigned milliwatts = 0;
        return read(device, &milliwatts) == 0 ? milliwatts / 1e3 : 0;
    };
}

PowerMeter hwmon_meter(const std::filesystem::path& card) {
    std::error_code no_folder;
    for (const auto& sensor : std::filesystem::directory_iterator{card / "hwmon", no_folder}) {
        for (const char* name : {"power1_average", "power1_input"}) {
            const auto read = [file = sensor.path() / name] {
                double microwatts = 0;
                std::ifstream{file} >> microwatts;
                return microwatts / 1e6;
            };
            if (read() > 0) return read;
        }
    }
    return {};
}

}  // namespace

PowerMeter find_power_meter(const std::string& pci, const PowerSources& sources) {
    if (pci.empty()) return {};
    if (PowerMeter meter = hwmon_meter(sources.pci_devices / pci)) return meter;
    const PowerMeter meter = nvml_meter(pci, sources.nvml);
    return meter && meter() > 0 ? meter : PowerMeter{};
}

}  // namespace cnocl::autotune
