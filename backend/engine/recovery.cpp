#include "backend/engine/recovery.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "backend/gpus/features.hpp"
#include "backend/plan/resources.hpp"
#include "support/log.hpp"

namespace cnocl {
namespace {

constexpr unsigned most_strikes = 3;

/// A driver's reset can take seconds. Pauses double from the first, to half a minute in all.
constexpr Recovery::Pause first_pause{250};
constexpr unsigned most_absences = 6;

constexpr const char* no_kernel_works =
    "the plainest kernel fails too; remove any overclock, try another driver, and run cnocl check";

/// The default settings, in as much memory as `tried` had. A workaround for the card's compiler stays on.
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

}  // namespace

Recovery::Recovery(opencl::Description device, const Algorithm& algorithm, MeasureMemory measure_memory)
    : device_{std::move(device)}, algorithm_{algorithm}, measure_memory_{std::move(measure_memory)} {}

Recovery::Pause Recovery::respond(const Error& fault, Plan& plan) {
    switch (fault.status()) {
        case Status::device_failed:
        case Status::out_of_memory:
            return respond_to_failed_call(fault, plan);
        case Status::build_failed:
            if (!use_plainer_kernel(fault, plan)) give_up(fault, no_kernel_works);
            return {};
        case Status::wrong_result:
            strike(fault, plan);
            return {};
        default:
            throw fault;
    }
}

// CL_OUT_OF_RESOURCES can mean a lost card, too little memory or a bad kernel. Once it repeats, measuring the free
// memory tells which.
Recovery::Pause Recovery::respond_to_failed_call(const Error& fault, Plan& plan) {
    const bool refused = fault.status() == Status::out_of_memory;
    const std::uint64_t wanted = bytes_of(plan);
    const std::uint64_t granted = strikes_ == 0 && !refused ? wanted : measure_memory_(wanted);
    if (granted == 0) {
        if (++absences_ > most_absences) {
            give_up(
                fault,
                "the card is lost or has no free memory; check its power, riser and overclock, and restart the miner");
        }
        const Pause pause = first_pause * (1U << absences_);
        log::warning("{} runs nothing ({}); trying again in {} ms", label(device_), fault.what(), pause.count());
        return pause;
    }
    if (refused || granted < wanted) {
        use_less_memory(Error{Status::out_of_memory, fault.what()}, granted, plan);
        return {};
    }
    strike(fault, plan);
    return first_pause;
}

// The plainest kernel gets three strikes of its own, beyond the three that it takes to make any kernel plainer.
void Recovery::strike(const Error& fault, Plan& plan) {
    if (++strikes_ >= most_strikes && use_plainer_kernel(fault, plan)) return;
    if (strikes_ >= std::max(plainest_since_, most_strikes) + most_strikes) give_up(fault, no_kernel_works);
    log::warning("{}: {}; starting its unfinished work again", label(device_), fault.what());
}

/// False if the kernel is the plainest already.
bool Recovery::use_plainer_kernel(const Error& fault, Plan& plan) {
    const std::vector<StreamPlan> before = plan.streams;
    std::set<std::string_view> dropped;
    for (StreamPlan& stream : plan.streams) {
        if (const auto feature = drop_one_feature(device_, algorithm_, stream.settings)) dropped.insert(*feature);
    }
    if (dropped.empty()) {
        for (StreamPlan& stream : plan.streams) stream.settings = plainest(device_, algorithm_, stream.settings);
    }
    if (plan.streams == before) return false;

    plainest_since_ = strikes_;
    const std::string kernel =
        dropped.empty() ? "the plainest kernel" : fmt::format("a kernel without {}", fmt::join(dropped, " and "));
    log::warning("{}: {}; falling back to {} for {}, which is slower", label(device_), fault.what(), kernel,
                 algorithm_.name);
    return true;
}

void Recovery::use_less_memory(const Error& fault, std::uint64_t granted, Plan& plan) const {
    const std::uint64_t wanted = bytes_of(plan);
    // Free memory is measured in small pieces, which fit where large buffers may not. So leave a margin, or guess if
    // all the pieces fitted.
    const std::uint64_t usable = granted < wanted ? granted / 16 * 15 : wanted / 4 * 3;
    const double share = static_cast<double>(usable) / static_cast<double>(wanted);
    bool lowered = false;
    for (StreamPlan& stream : plan.streams) {
        Settings& settings = stream.settings;
        if (stream.explicit_intensity() || settings.intensity <= settings.worksize) continue;
        const auto groups = static_cast<std::uint32_t>(share * settings.intensity) / settings.worksize;
        settings.intensity = std::max(groups, 1U) * settings.worksize;
        lowered = true;
    }
    if (!lowered && plan.streams.size() > 1 && !plan.streams.back().explicit_intensity()) {
        plan.streams.pop_back();
        lowered = true;
    }
    if (!lowered) give_up(fault, memory_advice(plan, granted, std::min(granted, usable)));
    log::warning("{} refused {} MiB ({}); going on with {} streams of intensity {}", label(device_), wanted >> 20U,
                 fault.what(), plan.streams.size(), plan.streams.front().settings.intensity);
}

std::uint64_t Recovery::bytes_of(const Plan& plan) const {
    std::uint64_t bytes = 0;
    for (const StreamPlan& stream : plan.streams) bytes += stream_bytes(algorithm_, stream.settings);
    return bytes;
}

std::string Recovery::memory_advice(const Plan& plan, std::uint64_t granted, std::uint64_t usable) const {
    const std::uint64_t wanted = bytes_of(plan);
    const std::uint32_t fits =
        largest_intensity(device_, algorithm_, plan.streams.front().settings, usable / plan.streams.size());
    const std::string advice = fits == 0 ? "lower worksize, use fewer streams"
                                         : fmt::format("set intensity to {} or less, leave it out of the config", fits);
    return fmt::format("it wants {} MiB and the device allowed {} MiB{}; {}, or close other programs that use the card",
                       wanted >> 20U, granted >> 20U, granted == wanted ? " only in small pieces" : "", advice);
}

void Recovery::give_up(const Error& fault, const std::string& cure) const {
    throw Error{fault.status(), fmt::format("{} with driver {} cannot run {}: {}: {}", label(device_),
                                            device_.driver_version, algorithm_.name, fault.what(), cure)};
}

}  // namespace cnocl
