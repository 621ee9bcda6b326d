#pragma once

#include <filesystem>
#include <functional>
#include <string>

namespace cnocl::autotune {

/// A card's present draw in watts, or 0 if a reading fails.
using PowerMeter = std::function<double()>;

/// Where drivers report power. Both are only read.
struct PowerSources {
#ifdef _WIN32
    std::string nvml = "nvml.dll";
#else
    std::string nvml = "libnvidia-ml.so.1";
#endif
    std::filesystem::path pci_devices = "/sys/bus/pci/devices";
};

/// The meter of the card at this PCI address; empty if its driver offers none.
[[nodiscard]] PowerMeter find_power_meter(const std::string& pci, const PowerSources& sources = {});

}  // namespace cnocl::autotune
