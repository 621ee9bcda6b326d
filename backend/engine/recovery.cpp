#include "backend/engine/recovery.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "backend/plan/resources.hpp"
#include "support/log.hpp"

namespace cnocl {
namespace {

constexpr unsigned most_strikes = 3;

/// A driver's reset can take seconds. Pauses double from the first, to half a minute in all.
constexpr Recovery::Pause first_pause{250};
constexpr unsigned most_absences = 6;

/// The default settings, in as much memory as `tried` had.
Settings plainest(const opencl::Description& device, const Algorithm& algorithm, const Settings& tried) {
    Settings settings{.launch_ms = tried.launch_ms, .deadline_ms = tried.deadline_ms};
    const auto fitting = [&] { return largest_intensity(device, algorithm, settings, stream_bytes(algorithm, tried)); };
    while (settings.worksize > 1 && (fitting() == 0 || find_misfit(device, algorithm, settings))) {
        settings.worksize /= 2;
        settings.fill_worksize /= 2;
    }
    settings.intensity = std::max(fitting(), settings.worksize);
    return settings;
}

}  // namespace

Recovery::Recovery(opencl::Description device, const Algorithm& algorithm, Plan plan, Gauge gauge)
    : device_{std::move(device)}, algorithm_{algorithm}, plan_{std::move(plan)}, gauge_{std::move(gauge)} {}

Recovery::Pause Recovery::respond(const Error& fault) {
    switch (fault.status()) {
        case Status::device_failed:
        case Status::out_of_memory:
            return respond_to_failed_call(fault);
        case Status::build_failed:
            use_plainest_kernel(fault);
            return {};
        case Status::wrong_result:
            strike(fault);
            return {};
        default:
            throw fault;
    }
}

std::uint64_t Recovery::wanted_bytes() const {
    std::uint64_t bytes = 0;
    for (const StreamPlan& stream : plan_.streams) bytes += stream_bytes(algorithm_, stream.settings);
    return bytes;
}

// CL_OUT_OF_RESOURCES can mean a lost card, too little memory or a bad kernel. Once it repeats, the gauge tells which.
Recovery::Pause Recovery::respond_to_failed_call(const Error& fault) {
    const bool refused = fault.status() == Status::out_of_memory;
    const std::uint64_t granted = strikes_ == 0 && !refused ? wanted_bytes() : gauge_(wanted_bytes());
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
    if (refused || granted < wanted_bytes()) {
        use_less_memory(Error{Status::out_of_memory, fault.what()}, granted);
        return {};
    }
    strike(fault);
    return first_pause;
}

void Recovery::strike(const Error& fault) {
    if (++strikes_ >= most_strikes) return use_plainest_kernel(fault);
    log::warning("{}: {}; starting its unfinished work again", label(device_), fault.what());
}

void Recovery::use_less_memory(const Error& fault, std::uint64_t granted) {
    const std::uint64_t wanted = wanted_bytes();
    // The gauge's small pieces fit where large buffers may not: leave a margin, or guess if it found no limit.
    const std::uint64_t usable = granted < wanted ? granted / 16 * 15 : wanted / 4 * 3;
    const double share = static_cast<double>(usable) / static_cast<double>(wanted);
    bool lowered = false;
    for (StreamPlan& stream : plan_.streams) {
        Settings& settings = stream.settings;
        if (stream.explicit_intensity() || settings.intensity <= settings.worksize) continue;
        const auto groups = static_cast<std::uint32_t>(share * settings.intensity) / settings.worksize;
        settings.intensity = std::max(groups, 1U) * settings.worksize;
        lowered = true;
    }
    if (!lowered && plan_.streams.size() > 1 && !plan_.streams.back().explicit_intensity()) {
        plan_.streams.pop_back();
        lowered = true;
    }
    if (!lowered) give_up_on_memory(fault, granted, std::min(granted, usable));
    log::warning("{} refused {} MiB ({}); going on with {} streams of intensity {}", label(device_), wanted >> 20U,
                 fault.what(), plan_.streams.size(), plan_.streams.front().settings.intensity);
}

void Recovery::give_up_on_memory(const Error& fault, std::uint64_t granted, std::uint64_t usable) const {
    const std::uint32_t fits =
        largest_intensity(device_, algorithm_, plan_.streams.front().settings, usable / plan_.streams.size());
    const std::string advice = fits == 0 ? "lower worksize, use fewer streams"
                                         : fmt::format("set intensity to {} or less, leave it out of the config", fits);
    give_up(fault, fmt::format("it wants {} MiB and the device allowed {} MiB{}; {}, or close other programs that use "
                               "the card",
                               wanted_bytes() >> 20U, granted >> 20U,
                               granted == wanted_bytes() ? " only in small pieces" : "", advice));
}

void Recovery::use_plainest_kernel(const Error& fault) {
    if (plainest_) {
        give_up(fault, "the plainest kernel fails too; remove any overclock, try another driver, and run cnocl check");
    }
    plainest_ = plan_.interpreted = true;
    strikes_ = 0;
    for (StreamPlan& stream : plan_.streams) stream.settings = plainest(device_, algorithm_, stream.settings);
    log::warning("{}: {}; falling back to the plainest kernel for {}, which is slower", label(device_), fault.what(),
                 algorithm_.name);
}

void Recovery::give_up(const Error& fault, const std::string& cure) const {
    throw Error{fault.status(), fmt::format("{} with driver {} cannot run {}: {}: {}", label(device_),
                                            device_.driver_version, algorithm_.name, fault.what(), cure)};
}

}  // namespace cnocl
