#pragma once

#include <fmt/core.h>

#include <array>
#include <cstdint>

#include "backend/core/job.hpp"
#include "backend/plan/device_selection.hpp"
#include "opencl/runtime/device.hpp"
#include "tests/faults/layer/layer.hpp"

/// Drivers whose timing the layer plays.
namespace cnocl::test {

struct PlayedDriver {
    const char* name;
    const char* card;    ///< An element of the script's `devices`.
    const char* timing;  ///< Keys of the script's `timing`.
};

inline constexpr std::array played_drivers{
    PlayedDriver{"ROCm", R"("navi21-rocm")", R"("events_per_flush": true)"},
    PlayedDriver{"rusticl", R"({"like": "navi31-rusticl", "platform_name": "rusticl"})",
                 R"("events_per_flush": true, "profiling_blocks": true)"},
    PlayedDriver{"AMD on Windows", R"("navi21-rocm")", R"("events_per_flush": true, "tick_ms": 15.6)"},
    PlayedDriver{"Intel Arc", R"({"like": "intel-uhd-neo", "device_name": "Intel(R) Arc(TM) A770 Graphics"})",
                 R"("queues_take_turns": true)"},
};

/// PoCL must finish each launch sooner than the played card would, so these hashes are tiny.
[[nodiscard]] inline Algorithm tiny_algorithm() {
    return algorithm_named("cn/0").shrunken(1024, 4096);
}

/// Has the layer play the driver, on which a batch takes about `batch_ms`. The card runs as many streams as its profile
/// says, with the plainest kernel.
[[nodiscard]] inline Card play_driver(const PlayedDriver& driver, double batch_ms, std::uint32_t launch_ms) {
    fault_layer_play(fmt::format(R"({{"devices": [{}], "timing": {{"step_ms": {}, {}}}}})", driver.card,
                                 batch_ms / tiny_algorithm().iterations, driver.timing)
                         .c_str());
    const opencl::Device device = opencl::find_devices().at(0);
    Plan plan = make_plan(device.description, algorithm_named("cn/0"));
    for (StreamPlan& stream : plan.streams) stream = {{.launch_ms = launch_ms, .deadline_ms = 600000}};
    return {device, [streams = plan.streams](const Algorithm&) { return Plan{.streams = streams}; }};
}

}  // namespace cnocl::test
