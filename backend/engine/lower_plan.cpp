#include "backend/engine/lower_plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "backend/gpus/features.hpp"
#include "backend/plan/resources.hpp"
#include "backend/plan/shape.hpp"

namespace cnocl {
namespace {

/// Free memory is measured in small pieces, which fit where large buffers may not. So this leaves a margin, or guesses
/// if all the pieces fitted.
std::uint64_t usable_bytes(std::uint64_t wanted, std::uint64_t granted) {
    return granted < wanted ? granted / 16 * 15 : wanted / 4 * 3;
}

}  // namespace

Settings plainest(const opencl::Description& device, const Algorithm& algorithm, const Settings& tried) {
    Settings settings;
    settings.cn2_key_first = tried.cn2_key_first;
    settings.launch_ms = tried.launch_ms;
    settings.deadline_ms = tried.deadline_ms;
    settings.interpreted = true;
    const auto fitting = [&] { return largest_intensity(device, algorithm, settings, stream_bytes(algorithm, tried)); };
    while (settings.worksize > 1 && (fitting() == 0 || find_misfit(device, algorithm, settings))) {
        settings.worksize /= 2;
        settings.fill_worksize /= 2;
    }
    settings.intensity = std::max(fitting(), settings.worksize);
    return settings;
}

std::optional<std::string> make_plainer(const opencl::Description& device, const Algorithm& algorithm, Plan& plan) {
    std::set<std::string_view> dropped;
    for (StreamPlan& stream : plan.streams) {
        if (const auto feature = drop_one_feature(device, algorithm, stream.settings)) dropped.insert(*feature);
    }
    if (!dropped.empty()) return fmt::format("a kernel without {}", fmt::join(dropped, " and "));

    const std::vector<StreamPlan> before = plan.streams;
    for (StreamPlan& stream : plan.streams) stream.settings = plainest(device, algorithm, stream.settings);
    return plan.streams == before ? std::nullopt : std::optional{"the plainest kernel"};
}

bool make_smaller(const opencl::Description& device, const Algorithm& algorithm, std::uint64_t granted, Plan& plan) {
    const std::uint64_t wanted = plan_bytes(algorithm, plan);
    const std::uint64_t budget = usable_bytes(wanted, granted);
    std::vector<Draft> drafts;
    for (const StreamPlan& stream : plan.streams) drafts.push_back({stream});
    reshape_for_memory(device, algorithm, budget, !plan.tuning.streams_are_set, drafts);
    share_memory(device, algorithm, budget, drafts);

    plan.streams.clear();
    for (const Draft& draft : drafts) plan.streams.push_back(draft.stream);
    if (plan_bytes(algorithm, plan) < wanted) return true;
    if (plan.streams.size() == 1 || plan.streams.back().explicit_intensity()) return false;
    plan.streams.pop_back();
    return true;
}

std::string memory_advice(const opencl::Description& device, const Algorithm& algorithm, std::uint64_t granted,
                          const Plan& plan) {
    const std::uint64_t wanted = plan_bytes(algorithm, plan);
    const std::uint32_t fits = largest_intensity(device, algorithm, plan.streams.front().settings,
                                                 usable_bytes(wanted, granted) / plan.streams.size());
    const std::string advice = fits == 0 ? "lower worksize, use fewer streams"
                                         : fmt::format("set intensity to {} or less, leave it out of the config", fits);
    return fmt::format("it wants {} MiB and the device allowed {} MiB{}; {}, or close other programs that use the card",
                       wanted >> 20U, granted >> 20U, granted == wanted ? " only in small pieces" : "", advice);
}

}  // namespace cnocl
