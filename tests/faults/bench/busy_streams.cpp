// A benchmark: how much of the time each stream has a launch running, on drivers whose timing the test layer plays.

#include <fmt/core.h>

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <vector>

#include "backend/measure/benchmark.hpp"
#include "tests/faults/drivers.hpp"

namespace {

using namespace cnocl;

constexpr double batch_ms = 1000;
constexpr double measured_seconds = 5;

double busy_share(const Card& card) {
    struct Reading {
        double time = seconds_now();
        double busy = 1e-6 * static_cast<double>(fault_layer_count("busy us"));
    };
    std::vector<Reading> readings;
    const BenchmarkResult result =
        benchmark(card, test::tiny_algorithm(),
                  {.seconds = measured_seconds, .on_progress = [&](double) { readings.emplace_back(); }});
    const double stream_seconds =
        (readings.back().time - readings.front().time) * static_cast<double>(result.plan.streams.size());
    return (readings.back().busy - readings.front().busy) / stream_seconds;
}

}  // namespace

int main() try {
    setenv("OPENCL_LAYERS", CNOCL_FAULT_LAYER, 1);
    fmt::print("| Played driver | Busy at `launch_ms` 100 | At 10 |\n|---|--:|--:|\n");
    for (const test::PlayedDriver& driver : test::played_drivers) {
        fmt::print("| {} |", driver.name);
        for (const std::uint32_t launch_ms : {100U, 10U}) {
            fmt::print(" {:.1f}% |", 100 * busy_share(test::play_driver(driver, batch_ms, launch_ms)));
        }
        fmt::print("\n");
    }
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
