#include "backend/engine/recovery.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "backend/settings/demands.hpp"
#include "support/log.hpp"

namespace cnocl {
namespace {

constexpr unsigned most_strikes = 3;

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

Recovery::Recovery(opencl::Description device, const Algorithm& algorithm, Plan plan)
    : device_{std::move(device)}, algorithm_{algorithm}, plan_{std::move(plan)} {}

void Recovery::respond(const Error& fault, std::uint64_t bytes_held) {
    switch (fault.status()) {
        case Status::out_of_memory:
            return use_less_memory(fault, bytes_held);
        case Status::build_failed:
            return use_plainest_kernel(fault);
        case Status::wrong_result:
        case Status::device_failed:
            if (++strikes_ >= most_strikes) return use_plainest_kernel(fault);
            return log::warning("{}: {}; starting its unfinished work again", label(device_), fault.what());
        default:
            throw fault;
    }
}

void Recovery::use_less_memory(const Error& fault, std::uint64_t bytes_held) {
    std::uint64_t wanted = 0;
    bool lowered = false;
    for (auto& stream : plan_.streams) {
        Settings& settings = stream.settings;
        wanted += stream_bytes(algorithm_, settings);
        if (stream.explicit_intensity() || settings.intensity <= settings.worksize) continue;
        settings.intensity = std::max(settings.intensity * 3 / 4 / settings.worksize, 1U) * settings.worksize;
        lowered = true;
    }
    if (!lowered && plan_.streams.size() > 1 && !plan_.streams.back().explicit_intensity()) {
        plan_.streams.pop_back();
        lowered = true;
    }
    const Settings& first = plan_.streams.front().settings;
    if (lowered) {
        return log::warning("{} refused {} MiB ({}); going on with {} streams of intensity {}", label(device_),
                            wanted >> 20U, fault.what(), plan_.streams.size(), first.intensity);
    }
    give_up(fault, fmt::format("it wants {} MiB and the device allowed {} MiB; set intensity to {} or less, leave "
                               "intensity out of the config, or close other programs that use the card",
                               wanted >> 20U, bytes_held >> 20U,
                               largest_intensity(device_, algorithm_, first, bytes_held / plan_.streams.size())));
}

void Recovery::use_plainest_kernel(const Error& fault) {
    if (plainest_) {
        give_up(fault, "the plainest kernel fails too; remove any overclock, try another driver, and run cnocl check");
    }
    plainest_ = true;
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
