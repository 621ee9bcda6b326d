#include "backend/gpus/sensors.hpp"

#include <fstream>
#include <utility>

#include "support/clock.hpp"
#include "support/process.hpp"

namespace cnocl {
namespace {

/// NVML's calls return 0 for success, and its devices are opaque pointers.
template <typename... Args>
auto nvml_function(const std::string& library, const char* name) {
    return reinterpret_cast<int (*)(Args...)>(os::find_symbol(library, name));
}

/// `arguments` come before the call's result, which is multiplied by `unit`.
template <typename... Args>
Sensor nvml_sensor(const std::string& library, const char* name, double unit, Args... arguments) {
    const auto call = nvml_function<Args..., unsigned*>(library, name);
    const Sensor sensor = [=]() -> std::optional<double> {
        unsigned value = 0;
        return call(arguments..., &value) == 0 ? std::optional{value * unit} : std::nullopt;
    };
    return call != nullptr && sensor() ? sensor : Sensor{};
}

Sensors nvml_sensors(const std::string& pci, const std::string& library) {
    constexpr unsigned core_sensor = 0;
    const auto initialise = nvml_function<>(library, "nvmlInit_v2");
    const auto find = nvml_function<const char*, void**>(library, "nvmlDeviceGetHandleByPciBusId_v2");
    void* device = nullptr;
    if (initialise == nullptr || find == nullptr || initialise() != 0 || find(pci.c_str(), &device) != 0) return {};
    return {nvml_sensor(library, "nvmlDeviceGetTemperature", 1, device, core_sensor),
            nvml_sensor(library, "nvmlDeviceGetPowerUsage", 1e-3, device),
            nvml_sensor(library, "nvmlDeviceGetFanSpeed", 1, device)};
}

/// The first of these files that the card has. It is not read yet, since a card that sleeps refuses that.
Sensor hwmon_sensor(const std::filesystem::path& card, std::initializer_list<const char*> names, double per_unit) {
    std::error_code absent;
    for (const auto& folder : std::filesystem::directory_iterator{card / "hwmon", absent}) {
        for (const char* const name : names) {
            if (!std::filesystem::exists(folder.path() / name, absent)) continue;
            return [per_unit, file = folder.path() / name]() -> std::optional<double> {
                double value = 0;
                return std::ifstream{file} >> value ? std::optional{value / per_unit} : std::nullopt;
            };
        }
    }
    return {};
}

Sensor power_from(const Sensor& joules) {
    if (!joules) return {};
    return [joules, last = joules(), last_time = seconds_now()]() mutable -> std::optional<double> {
        const std::optional<double> before = std::exchange(last, joules());
        const double time_before = std::exchange(last_time, seconds_now());
        if (!before || !last || *last < *before || last_time <= time_before) return std::nullopt;
        return (*last - *before) / (last_time - time_before);
    };
}

/// Intel's drivers count energy and not power, and the newer one numbers its core's sensors 2.
Sensors hwmon_sensors(const std::filesystem::path& card) {
    const Sensor watts = hwmon_sensor(card, {"power1_average", "power1_input"}, 1e6);
    return {hwmon_sensor(card, {"temp1_input", "temp2_input"}, 1e3),
            watts ? watts : power_from(hwmon_sensor(card, {"energy1_input", "energy2_input"}, 1e6)),
            hwmon_sensor(card, {"pwm1"}, 2.55)};
}

}  // namespace

Sensors find_sensors(const std::string& pci, const SensorSources& sources) {
    if (pci.empty()) return {};
    const Sensors hwmon = hwmon_sensors(sources.pci_devices / pci);
    return hwmon.celsius || hwmon.watts ? hwmon : nvml_sensors(pci, sources.nvml);
}

}  // namespace cnocl
