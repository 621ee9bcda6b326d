#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

namespace cnocl {

/// Reads one figure now. Gives nothing if that fails, as it does while amdgpu lets a card sleep.
using Sensor = std::function<std::optional<double>()>;

/// A card's sensors. Those that its driver does not offer are empty. cnocl only reads them.
struct Sensors {
    Sensor celsius;  ///< Of the core.
    Sensor watts;    ///< Where only energy is counted, the mean since the reading before.
    Sensor fan_percent;
};

/// The sensor's figure, if there is such a sensor.
[[nodiscard]] inline std::optional<double> reading_of(const Sensor& sensor) {
    return sensor ? sensor() : std::nullopt;
}

struct SensorSources {
#ifdef _WIN32
    std::string nvml = "nvml.dll";
#else
    std::string nvml = "libnvidia-ml.so.1";
#endif
    std::filesystem::path pci_devices = "/sys/bus/pci/devices";
};

/// Those of the card at this PCI address, from Linux's hwmon or else from NVIDIA's NVML.
[[nodiscard]] Sensors find_sensors(const std::string& pci, const SensorSources& sources = {});

}  // namespace cnocl
