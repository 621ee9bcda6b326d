#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "opencl/runtime/nvml.hpp"
#include "support/os.hpp"

namespace cnocl {

/// Reads one figure now. Gives nothing if that fails, as it does while amdgpu lets a card sleep.
using Sensor = std::function<std::optional<double>()>;

/// The places on a card whose temperature is known, as positions in an array. The hot spot is also called the junction.
enum Spot : std::size_t { core, hot_spot, memory_chips };
inline constexpr std::array<std::string_view, 3> spot_names{"core", "hot spot", "memory"};

/// A card's sensors. Those that its driver does not offer are empty. cnocl only reads them.
struct Sensors {
    std::array<Sensor, 3> celsius;
    std::array<Sensor, 3> critical_celsius;  ///< The driver's own marks.
    Sensor watts;                            ///< Where only energy is counted, the mean since the reading before.
    Sensor fan_percent;
    Sensor fan_rpm;
};

/// What a card's sensors say at one moment.
struct Readings {
    std::optional<bool> has_thermometer;  ///< Even one that gave no figure. Unknown before the first reading.
    std::array<std::optional<double>, 3> celsius;
    std::array<std::optional<double>, 3> critical_celsius;
    std::optional<double> watts;
    std::optional<double> fan_percent;
    std::optional<double> fan_rpm;
};

/// The sensor's figure, if there is such a sensor.
[[nodiscard]] inline std::optional<double> reading_of(const Sensor& sensor) {
    return sensor ? sensor() : std::nullopt;
}

[[nodiscard]] Readings readings_of(const Sensors& sensors);

struct SensorSources {
    std::vector<std::string> nvml = nvml::usual_libraries();
    std::filesystem::path pci_devices = os::pci_devices_folder();
#ifdef _WIN32
    std::string display_library = "gdi32.dll";
#else
    std::string display_library;
#endif
};

/// The sensors of the card at this PCI address, from Linux's hwmon, NVIDIA's NVML or Windows, in that order.
[[nodiscard]] Sensors find_sensors(const std::string& pci, const SensorSources& sources = {});

}  // namespace cnocl
