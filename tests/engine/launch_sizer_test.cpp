#include "backend/engine/stream/launch_sizer.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <vector>

using namespace cnocl;

namespace {
/// Runs `steps` on a made-up device, and returns how long each launch took.
std::vector<double> launches(LaunchSizer& sizer, std::uint32_t steps, std::uint32_t hashes, double step_seconds) {
    std::vector<double> seconds;
    while (steps > 0) {
        const std::uint32_t slice = sizer.slice(steps, hashes, 0.1);
        REQUIRE(slice >= 1);
        REQUIRE(slice <= steps);
        sizer.record(slice, hashes, seconds.emplace_back(slice * step_seconds));
        steps -= slice;
    }
    return seconds;
}

}  // namespace

TEST_CASE("launches stay under the limit from the first on, and soon come near it") {
    for (const double step_seconds : {1e-7, 2e-6, 1e-4, 1e-2}) {
        INFO("a step takes ", step_seconds, " s");
        LaunchSizer sizer;
        const std::vector<double> seconds = launches(sizer, 524288, 64, step_seconds);
        CHECK(std::ranges::max(seconds) <= 0.1);
        CHECK(static_cast<double>(seconds.size()) <= 6 + 524288 * step_seconds / 0.05);
    }
}

TEST_CASE("a device that slows down has only one long launch") {
    LaunchSizer sizer;
    launches(sizer, 524288, 64, 1e-6);
    const std::vector<double> seconds = launches(sizer, 524288, 64, 1e-5);
    CHECK(std::ranges::count_if(seconds, [](double one) { return one > 0.1; }) == 1);
}

TEST_CASE("a larger batch gets shorter slices before it has been measured") {
    LaunchSizer sizer;
    launches(sizer, 524288, 64, 1e-6);
    CHECK(std::ranges::max(launches(sizer, 524288, 640, 1e-5)) <= 0.1);
}

TEST_CASE("a step that outlasts the limit is still launched, alone") {
    LaunchSizer sizer;
    sizer.record(4, 64, 4.0);
    CHECK(sizer.slice(100, 64, 0.1) == 1);
}
