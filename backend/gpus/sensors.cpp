#include "backend/gpus/sensors.hpp"

#include <algorithm>
#include <fstream>
#include <utility>

#include "backend/gpus/display_adapter.hpp"
#include "support/clock.hpp"

namespace cnocl {
namespace {

/// `arguments` come before the call's result, which is multiplied by `unit`.
template <typename... Args>
Sensor nvml_sensor(const std::string& library, const char* name, double unit, Args... arguments) {
    const auto call = nvml::find_call<Args..., unsigned*>(library, name);
    const Sensor sensor = [=]() -> std::optional<double> {
        unsigned value = 0;
        return call(arguments..., &value) == 0 ? std::optional{value * unit} : std::nullopt;
    };
    return call != nullptr && sensor() ? sensor : Sensor{};
}

/// NVML has the memory's temperature only as a field value, and only for some cards.
Sensor nvml_memory_sensor(const std::string& library, void* device) {
    struct FieldValue {
        std::uint32_t field = 82;  // NVML_FI_DEV_MEMORY_TEMP.
        std::uint32_t scope = 0;
        std::array<std::int64_t, 2> times{};
        std::int32_t type = 0;
        std::int32_t status = 0;
        std::array<std::uint32_t, 2> value{};
    };
    const auto call = nvml::find_call<void*, int, FieldValue*>(library, "nvmlDeviceGetFieldValues");
    const Sensor sensor = [=]() -> std::optional<double> {
        FieldValue answer;
        if (call(device, 1, &answer) != 0 || answer.status != 0 || answer.value[0] == 0) return std::nullopt;
        return answer.value[0];
    };
    return call != nullptr && sensor() ? sensor : Sensor{};
}

std::optional<Sensors> nvml_sensors(const std::string& pci, const std::string& library) {
    constexpr unsigned core_sensor = 0;
    constexpr unsigned slowdown_threshold = 1;
    constexpr unsigned memory_threshold = 2;
    void* const device = nvml::find_card(library, pci);
    if (device == nullptr) return {};
    Sensors sensors{.watts = nvml_sensor(library, "nvmlDeviceGetPowerUsage", 1e-3, device),
                    .fan_percent = nvml_sensor(library, "nvmlDeviceGetFanSpeed", 1, device)};
    sensors.celsius[core] = nvml_sensor(library, "nvmlDeviceGetTemperature", 1, device, core_sensor);
    sensors.celsius[memory_chips] = nvml_memory_sensor(library, device);
    sensors.critical_celsius[core] =
        nvml_sensor(library, "nvmlDeviceGetTemperatureThreshold", 1, device, slowdown_threshold);
    sensors.critical_celsius[memory_chips] =
        nvml_sensor(library, "nvmlDeviceGetTemperatureThreshold", 1, device, memory_threshold);
    return sensors;
}

/// The first of these files that the folder has. It is not read yet, since a card that sleeps refuses that.
Sensor hwmon_sensor(const std::filesystem::path& folder, std::initializer_list<std::string> names, double per_unit) {
    std::error_code absent;
    for (const std::string& name : names) {
        if (!std::filesystem::exists(folder / name, absent)) continue;
        return [per_unit, file = folder / name]() -> std::optional<double> {
            double value = 0;
            return std::ifstream{file} >> value ? std::optional{value / per_unit} : std::nullopt;
        };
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

/// amdgpu labels its temperatures edge, junction and mem, and xe labels them pkg and vram. Others have one, unlabelled.
Spot spot_of(const std::filesystem::path& label_file) {
    std::string label;
    std::ifstream{label_file} >> label;
    if (label == "junction") return hot_spot;
    return label == "mem" || label == "vram" ? memory_chips : core;
}

/// Intel's drivers count energy and not power.
Sensors hwmon_sensors(const std::filesystem::path& folder) {
    const Sensor watts = hwmon_sensor(folder, {"power1_average", "power1_input"}, 1e6);
    Sensors sensors{.watts = watts ? watts : power_from(hwmon_sensor(folder, {"energy1_input", "energy2_input"}, 1e6)),
                    .fan_percent = hwmon_sensor(folder, {"pwm1"}, 2.55),
                    .fan_rpm = hwmon_sensor(folder, {"fan1_input"}, 1)};
    for (const std::string name : {"temp1", "temp2", "temp3"}) {
        const Spot spot = spot_of(folder / (name + "_label"));
        if (sensors.celsius[spot]) continue;
        sensors.celsius[spot] = hwmon_sensor(folder, {name + "_input"}, 1e3);
        sensors.critical_celsius[spot] = hwmon_sensor(folder, {name + "_crit"}, 1e3);
    }
    return sensors;
}

Sensors display_adapter_sensors(const std::string& pci, const std::string& library) {
    if (library.empty() || !read_display_adapter(pci, library)) return {};
    const auto sensor = [&](double AdapterReading::*figure) -> Sensor {
        return [=] {
            const std::optional<AdapterReading> reading = read_display_adapter(pci, library);
            return reading ? std::optional{(*reading).*figure} : std::nullopt;
        };
    };
    return {.celsius = {sensor(&AdapterReading::celsius)},
            .critical_celsius = {sensor(&AdapterReading::critical_celsius)},
            .fan_rpm = sensor(&AdapterReading::fan_rpm)};
}

}  // namespace

Readings readings_of(const Sensors& sensors) {
    Readings readings{.has_thermometer = sensors.celsius[core] != nullptr,
                      .watts = reading_of(sensors.watts),
                      .fan_percent = reading_of(sensors.fan_percent),
                      .fan_rpm = reading_of(sensors.fan_rpm)};
    std::ranges::transform(sensors.celsius, readings.celsius.begin(), reading_of);
    std::ranges::transform(sensors.critical_celsius, readings.critical_celsius.begin(), reading_of);
    return readings;
}

Sensors find_sensors(const std::string& pci, const SensorSources& sources) {
    if (pci.empty()) return {};
    std::error_code absent;
    for (const auto& folder : std::filesystem::directory_iterator{sources.pci_devices / pci / "hwmon", absent}) {
        Sensors sensors = hwmon_sensors(folder.path());
        if (sensors.celsius[core] || sensors.watts || sensors.fan_rpm) return sensors;
    }
    for (const std::string& library : sources.nvml) {
        if (const std::optional<Sensors> sensors = nvml_sensors(pci, library)) return *sensors;
    }
    return display_adapter_sensors(pci, sources.display_library);
}

}  // namespace cnocl
