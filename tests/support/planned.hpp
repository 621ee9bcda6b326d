#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "backend/engine/worker.hpp"
#include "backend/plan/plan.hpp"
#include "tests/support/device.hpp"

namespace cnocl::test {

/// What the test device runs with no config: on a GPU, its fast paths.
[[nodiscard]] inline Settings planned_settings(const Algorithm& algorithm) {
    return make_plan(test_device().description, algorithm).streams.at(0).settings;
}

/// An engine on the test device with these streams, or else the planned ones. It hides no fault by recovering.
[[nodiscard]] inline std::shared_ptr<Engine> strict_engine(const std::vector<Settings>& streams = {}) {
    const auto planner = [streams](const Algorithm& algorithm) {
        if (streams.empty()) return make_plan(test_device().description, algorithm);
        Plan plan;
        for (const Settings& settings : streams) plan.streams.push_back({settings});
        return plan;
    };
    return std::make_shared<Engine>(Card{test_device(), planner}, OnFault::stop);
}

/// The range's winners, with any of earlier ranges that were still to come, in rising order.
[[nodiscard]] inline std::vector<Winner> scan_range(Worker& worker, Range range, std::uint64_t target) {
    std::vector<Winner> winners;
    check_range(range);
    worker.scan([&](std::uint64_t most) { return range.take_front(most); }, target,
                [&](const Winner& winner) { winners.push_back(winner); });
    std::ranges::sort(winners);
    return winners;
}

}  // namespace cnocl::test
