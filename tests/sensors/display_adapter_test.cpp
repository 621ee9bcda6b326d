#include <doctest/doctest.h>

#include "backend/engine/heat_guard.hpp"
#include "support/process.hpp"

namespace cnocl::test {
namespace {

Sensors sensors_at(const std::string& pci) {
    return find_sensors(pci, {.nvml = {}, .pci_devices = "absent", .display_library = FAKE_GDI32});
}

int set_tenths_celsius(std::uint32_t tenths) {
    return reinterpret_cast<int (*)(std::uint32_t)>(os::find_symbol(FAKE_GDI32, "fake_gdi32_set"))(tenths);
}

TEST_CASE("Windows gives the heat and the fan of the card at the address, and the guard obeys them") {
    set_tenths_celsius(635);
    const Sensors sensors = sensors_at("0000:0a:00.0");
    CHECK(sensors.celsius[core]() == 63.5);
    CHECK(sensors.fan_rpm() == 1450);
    CHECK_FALSE(sensors.watts);
    CHECK_FALSE(sensors_at("0000:0b:00.0").celsius[core]);

    const auto readings = std::make_shared<RecentReadings>();
    HeatGuard guard{{.device_type = "GPU"}, readings};
    for (const auto& [tenths, is_too_hot] : {std::pair{875U, false}, {880U, true}, {790U, true}, {780U, false}}) {
        CHECK(set_tenths_celsius(tenths) == 0);
        readings->add(readings_of(sensors), Clock::now());
        CHECK(guard.find_heat({}, Clock::now(), true).has_value() == is_too_hot);
    }
}

TEST_CASE("an implausible answer counts as no sensor") {
    for (const std::uint32_t tenths : {0U, 65535U, UINT32_MAX}) {
        set_tenths_celsius(tenths);
        RecentReadings readings;
        readings.add(readings_of(sensors_at("0000:0a:00.0")), Clock::now());
        CHECK(readings.get(Clock::now()).has_thermometer == false);
        CHECK_FALSE(readings.get(Clock::now()).celsius[core]);
    }
}

TEST_CASE("this system's own sources know no card at a made-up address") {
    CHECK(readings_of(find_sensors("0000:fe:1f.7")).has_thermometer == false);
}

}  // namespace
}  // namespace cnocl::test
