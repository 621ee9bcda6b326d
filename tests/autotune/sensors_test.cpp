#include "backend/gpus/sensors.hpp"

#include <doctest/doctest.h>

#include "support/clock.hpp"
#include "support/files.hpp"
#include "tests/support/scratch.hpp"

namespace cnocl::test {

TEST_CASE("hwmon's sensors are found while the card sleeps, and read when it is awake") {
    const Scratch folder;
    const std::filesystem::path hwmon = folder / "0000:0a:00.0/hwmon/hwmon3";
    for (const char* const file : {"power1_average", "temp1_input", "pwm1"}) replace_file(hwmon / file, "");
    const Sensors sensors = find_sensors("0000:0a:00.0", {{FAKE_NVML}, folder.path()});
    CHECK_FALSE(sensors.watts().has_value());
    replace_file(hwmon / "power1_average", "99500000\n");
    replace_file(hwmon / "temp1_input", "71000\n");
    replace_file(hwmon / "pwm1", "102\n");
    CHECK(sensors.watts() == 99.5);
    CHECK(sensors.celsius[core]() == 71);
    CHECK(sensors.fan_percent().value() == doctest::Approx(40));
}

TEST_CASE("xe's temperatures start at the second, and its fan is in RPM") {
    const Scratch folder;
    for (const auto& [file, text] : {std::pair{"temp2_label", "pkg"},
                                     {"temp2_input", "55000"},
                                     {"temp3_label", "vram"},
                                     {"temp3_input", "62000"},
                                     {"fan1_input", "1200"}}) {
        replace_file(folder / "0000:0a:00.0/hwmon/hwmon0" / file, text);
    }
    const Readings readings = readings_of(find_sensors("0000:0a:00.0", {{}, folder.path()}));
    CHECK(readings.celsius == decltype(readings.celsius){55, std::nullopt, 62});
    CHECK(readings.fan_rpm == 1200);
    CHECK_FALSE(readings.fan_percent);
}

TEST_CASE("where only energy is counted, the power is its rise over time") {
    const Scratch folder;
    const std::filesystem::path counter = folder / "0000:0a:00.0/hwmon/hwmon0/energy1_input";
    replace_file(counter, "5000000\n");
    const double before_first = seconds_now();
    const Sensors sensors = find_sensors("0000:0a:00.0", {{FAKE_NVML}, folder.path()});
    const double after_first = seconds_now();
    replace_file(counter, "7000000\n");
    const double before_second = seconds_now();
    const double watts = sensors.watts().value();
    CHECK(watts >= 2 / (seconds_now() - before_first));
    CHECK(watts <= 2 / (before_second - after_first));
    CHECK(readings_of(sensors).has_thermometer == false);
}

TEST_CASE("NVML's sensors are those of the card at the address") {
    const Scratch folder;
    const Sensors sensors = find_sensors("0000:03:00.0", {{FAKE_NVML}, folder.path()});
    CHECK(sensors.watts() == 312.5);
    CHECK(sensors.celsius[core]() == 60);
    CHECK(sensors.celsius[memory_chips]() == 66);
    CHECK(sensors.critical_celsius[memory_chips]() == 95);
    CHECK_FALSE(sensors.fan_percent);
    CHECK_FALSE(find_sensors("0000:04:00.0", {{FAKE_NVML}, folder.path()}).watts);
    CHECK_FALSE(find_sensors("0000:03:00.0", {{"no-such-library"}, folder.path()}).watts);
    CHECK(find_sensors("0000:03:00.0", {{"no-such-library", FAKE_NVML}, folder.path()}).watts);
}

}  // namespace cnocl::test
