#include "backend/plan/spread.hpp"

#include <algorithm>

#include "backend/gpus/quirks.hpp"
#include "backend/plan/resources.hpp"

namespace cnocl {

std::uint64_t spread_capacity(const Plan& plan) {
    return plan.hashes_in_flight() / 2;
}

Plan spread(const opencl::Description& device, const Algorithm& algorithm, Plan plan) {
    constexpr std::uint32_t warp = 32;
    constexpr std::uint32_t most_filled_together = 8;
    const std::uint64_t most = driver_quirks(device).queues_take_turns ? 1 : 4;

    StreamPlan stream = plan.streams.front();
    Settings& settings = stream.settings;
    const auto lower = [&](std::string_view key, std::uint32_t& value, std::uint32_t to) {
        if (stream.origin(key) != Origin::config) value = std::min(value, to);
    };
    lower("worksize", settings.worksize, warp / mix_lanes(algorithm, settings));
    lower("fill_worksize", settings.fill_worksize, most_filled_together);
    // A plan may have few fill lanes to leave room for another stream's fold. A small batch is done sooner with more.
    if (stream.origin("fill_lanes") != Origin::config) {
        settings.fill_lanes = std::max(settings.fill_lanes, Settings{}.fill_lanes);
    }

    const std::uint64_t groups = std::max<std::uint64_t>(spread_capacity(plan) / settings.worksize, 1);
    const std::uint64_t streams = std::min(groups, most);
    const std::uint64_t stream_groups =
        std::min<std::uint64_t>(groups / streams, settings.intensity / settings.worksize);
    settings.intensity = static_cast<std::uint32_t>(stream_groups) * settings.worksize;
    plan.streams.assign(streams, stream);
    return plan;
}

}  // namespace cnocl
