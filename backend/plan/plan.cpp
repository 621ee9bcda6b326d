#include "backend/plan/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "backend/gpus/family.hpp"
#include "backend/gpus/features.hpp"
#include "backend/gpus/limits.hpp"
#include "backend/gpus/profile.hpp"
#include "backend/gpus/quirks.hpp"
#include "backend/plan/defines.hpp"
#include "backend/plan/fit.hpp"
#include "backend/plan/resources.hpp"
#include "support/error.hpp"

namespace cnocl {
namespace {

/// Equal streams: what a device would run if there were no config.
struct Baseline {
    std::uint32_t streams = 1;
    StreamPlan stream;
    std::uint64_t budget = 0;
};

void overlay(StreamPlan& stream, const KnobValues& values, Origin origin) {
    stream.settings = with_values(stream.settings, values);
    for (const auto& [key, value] : values) stream.origins[key] = origin;
}

Profile profile_on(const opencl::Description& device, std::string_view family, const Algorithm& algorithm) {
    Profile profile = profile_for(family, algorithm, device.nv_compute_capability);
    if (driver_quirks(device).queues_take_turns) {
        profile.hashes_per_unit *= std::exchange(profile.streams, 1);
        profile.reasons.emplace_back("this driver runs one queue at a time, so one stream gets all the hashes");
    }
    return profile;
}

Baseline from_profile(const opencl::Description& device, const Profile& profile) {
    Baseline baseline{profile.streams, {profile.settings}, memory_budget(device)};
    baseline.stream.settings.intensity = profile.hashes_per_unit * single_units(device);
    return baseline;
}

/// Why tuned streams cannot run on the device as it is now; empty if they can.
std::string why_unfit(const opencl::Description& device, const Algorithm& algorithm, const Baseline& tuned) {
    const Settings& settings = tuned.stream.settings;
    if (const std::optional<Misfit> misfit = find_misfit(device, algorithm, settings)) return misfit->reason;
    const std::uint32_t most = largest_intensity(device, algorithm, settings, memory_limit(device) / tuned.streams);
    if (settings.intensity <= most) return {};
    return fmt::format("intensity {} is more than the {} that its memory allows", settings.intensity, most);
}

void adopt_tuning(const opencl::Description& device, const Algorithm& algorithm, const Tuning& tuning,
                  Baseline& baseline, std::vector<std::string>& notes) {
    Baseline tuned{std::max(tuning.streams, 1U), baseline.stream, baseline.budget};
    overlay(tuned.stream, tuning.values, Origin::tuned);
    if (const std::string reason = why_unfit(device, algorithm, tuned); !reason.empty()) {
        notes.push_back(
            fmt::format("the tuned result no longer fits the device and is not used ({}); "
                        "run cnocl autotune --algo {}",
                        reason, algorithm.name));
        return;
    }
    if (tuned.streams * stream_bytes(algorithm, tuned.stream.settings) > tuned.budget) {
        notes.push_back(
            fmt::format("the tuned intensity is lowered to fit {} MiB, which is what a desktop and other "
                        "programs leave; to use more, set \"intensity\" in the config",
                        tuned.budget / mebibyte));
    }
    if (!tuning.hint.empty()) notes.push_back(tuning.hint);
    baseline = tuned;
}

/// The baseline's streams, or fewer if the memory would not hold a work-group for each.
std::uint32_t count_streams(const Algorithm& algorithm, const Baseline& baseline, const ConfigEntry& entry) {
    Settings one_group = with_values(baseline.stream.settings, entry.values);
    one_group.intensity = one_group.worksize;
    const std::uint64_t groups = baseline.budget / stream_bytes(algorithm, one_group);
    return static_cast<std::uint32_t>(std::clamp<std::uint64_t>(groups, 1, baseline.streams));
}

/// One stream for each config entry. Those that set no intensity get an equal share of the baseline's hashes.
std::vector<Draft> draft_streams(const Algorithm& algorithm, const Baseline& baseline,
                                 std::vector<ConfigEntry> entries) {
    if (entries.size() > most_streams) {
        throw Error{Status::bad_input, fmt::format("{} has {} threads, and at most {} are allowed",
                                                   entries.back().place("device"), entries.size(), most_streams)};
    }
    if (entries.empty()) entries.emplace_back();
    if (entries.size() == 1 && !entries.front().values.contains("intensity")) {
        entries.resize(count_streams(algorithm, baseline, entries.front()), ConfigEntry{entries.front()});
    }
    const std::uint64_t in_flight = std::uint64_t{baseline.streams} * baseline.stream.settings.intensity;
    std::vector<Draft> drafts;
    for (const ConfigEntry& entry : entries) {
        Draft& draft = drafts.emplace_back(Draft{baseline.stream, entry});
        draft.stream.settings.intensity = static_cast<std::uint32_t>(in_flight / entries.size());
        overlay(draft.stream, entry.values, Origin::config);
    }
    return drafts;
}

std::string describe_choice(const Algorithm& algorithm, const std::vector<StreamPlan>& streams) {
    std::vector<std::uint32_t> intensities;
    std::uint64_t bytes = 0;
    for (const StreamPlan& stream : streams) {
        intensities.push_back(stream.settings.intensity);
        bytes += stream_bytes(algorithm, stream.settings);
    }
    const Settings& first = streams.front().settings;
    const bool equal = std::ranges::all_of(intensities, [&](std::uint32_t each) { return each == first.intensity; });
    const std::string hashes = equal ? fmt::format("{} x {}", streams.size(), first.intensity)
                                     : fmt::format("{}", fmt::join(intensities, " + "));
    std::string text = fmt::format("{} hashes in {} MiB", hashes, mebibytes_needed(bytes));
    for (const std::string_view key : {"worksize", "layout", "aes_order"}) {
        std::set<std::string> values;
        for (const StreamPlan& stream : streams)
            values.insert(value_text(*find_knob(key), values_of(stream.settings).at(key)));
        text += fmt::format(", {} {}", key, fmt::join(values, "/"));
    }
    return text;
}

std::string describe_origins(const std::vector<Draft>& drafts, std::string_view family, std::string_view measured_on) {
    std::set<Origin> origins;
    for (const Draft& draft : drafts) {
        for (const Knob& knob : knobs()) origins.insert(draft.stream.origin(knob.key));
    }
    std::vector<std::string> sources;
    const std::string& file = drafts.front().entry.file;
    if (origins.contains(Origin::config)) sources.push_back(file.empty() ? "the config" : "the config " + file);
    if (origins.contains(Origin::tuned)) sources.emplace_back("the tuned results");
    if (origins.contains(Origin::profile)) {
        sources.push_back(fmt::format("the {} profile ({}{})", family,
                                      measured_on.empty() ? "unmeasured" : "measured on ", measured_on));
    }
    return fmt::format("{}", fmt::join(sources, ", then "));
}

/// Says what will make a plan slower than its user may expect.
void add_speed_notes(const opencl::Description& device, const Algorithm& algorithm, Plan& plan) {
    const Settings& first = plan.streams.front().settings;
    if (algorithm.base == Base::gpu && !device.exact_division &&
        !uses_feature(device, algorithm, first, feature_named("short_division"))) {
        plan.notes.emplace_back(
            "the device announces no exact float division, so cn/gpu checks each quotient in integers, which is "
            "slower");
    }
    std::uint64_t bytes = 0;
    for (const StreamPlan& stream : plan.streams) bytes += stream_bytes(algorithm, stream.settings);
    if (device.free_mem != 0 && bytes > device.free_mem) {
        plan.notes.push_back(fmt::format(
            "these streams need {} MiB and only {} MiB are free, so the driver may move scratchpads to the host's "
            "memory, which is far slower; lower the intensity, or close other programs that use the card",
            mebibytes_needed(bytes), device.free_mem / mebibyte));
    }
}

/// An intensity from the config is refused only for a limit that the description gives, never for an assumed one.
opencl::Description without_assumed_memory(opencl::Description device, const opencl::Description& given) {
    if (given.global_mem == 0) device.global_mem = UINT64_MAX;
    if (given.max_alloc == 0) device.max_alloc = device.global_mem;
    return device;
}

}  // namespace

Plan make_plan(const opencl::Description& given, const Algorithm& algorithm, const PlanSources& sources) {
    Plan plan{.family = std::string{identify(given).family}};
    const std::string subject = fmt::format("{} on {}", algorithm.name, label(given));
    if (const auto off = std::ranges::find(sources.entries, false, &ConfigEntry::enabled);
        off != sources.entries.end()) {
        plan.summary =
            fmt::format("{}: turned off by {}; set it to true to turn it on", subject, off->place("enabled"));
        return plan;
    }

    const opencl::Description device = with_assumptions(given, plan.notes);
    static_cast<void>(kernel_defines(device, algorithm, {}));  // Refuses a device that would compute wrong hashes.

    const std::string_view family = sources.generic_profile ? generic_family : plan.family;
    const Profile profile = profile_on(device, family, algorithm);
    Baseline baseline = from_profile(device, profile);
    if (sources.tuning) adopt_tuning(device, algorithm, *sources.tuning, baseline, plan.notes);

    std::vector<Draft> drafts = draft_streams(algorithm, baseline, sources.entries);
    for (Draft& draft : drafts) fit_groups(device, algorithm, draft, plan.notes);
    check_memory(without_assumed_memory(device, given), algorithm, drafts);
    share_memory(device, algorithm, baseline.budget, drafts);

    for (const Draft& draft : drafts) plan.streams.push_back(draft.stream);
    add_speed_notes(device, algorithm, plan);
    plan.reasons = profile.reasons;
    plan.summary = fmt::format("{}: {}; from {}", subject, describe_choice(algorithm, plan.streams),
                               describe_origins(drafts, family, profile.measured_on));
    return plan;
}

}  // namespace cnocl
