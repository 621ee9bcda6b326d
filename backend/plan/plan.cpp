#include "backend/plan/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "backend/config/device_options.hpp"
#include "backend/gpus/family.hpp"
#include "backend/gpus/features.hpp"
#include "backend/gpus/limits.hpp"
#include "backend/gpus/profile.hpp"
#include "backend/gpus/quirks.hpp"
#include "backend/plan/defines.hpp"
#include "backend/plan/fit.hpp"
#include "backend/plan/resources.hpp"
#include "backend/plan/shape.hpp"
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
    // Each group of 8 hashes takes a wave, and an AMD compute unit holds 16 of the main loop's waves.
    constexpr std::uint32_t most_resident = 112;

    Profile profile = profile_for(family, algorithm, device.nv_compute_capability);
    const std::uint32_t per_unit = std::min(profile.least_hashes / single_units(device), most_resident);
    if (per_unit > profile.streams * profile.hashes_per_unit) {
        profile.hashes_per_unit = per_unit / profile.streams;
        profile.reasons.emplace_back("with so few compute units, it takes more hashes on each to keep the memory busy");
    }
    if (driver_quirks(device).queues_take_turns) {
        profile.hashes_per_unit *= std::exchange(profile.streams, 1);
        profile.reasons.emplace_back("this driver runs one queue at a time, so one stream gets all the hashes");
    }
    return profile;
}

Baseline from_profile(const opencl::Description& device, const Profile& profile, const ConfigEntry& entry) {
    Baseline baseline{profile.streams, {profile.settings}, memory_budget(device)};
    baseline.stream.settings.intensity = profile.hashes_per_unit * single_units(device);
    if (const auto most = entry.option("max_memory_mib")) baseline.budget = std::min(baseline.budget, *most * mebibyte);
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
            fmt::format("the tuned intensity is lowered to fit {} MiB, which is what the config, a desktop and other "
                        "programs leave; to use more, set \"intensity\" in the config",
                        tuned.budget / mebibyte));
    }
    if (!tuning.hint.empty()) notes.push_back(tuning.hint);
    baseline = tuned;
}

/// Whether the entries leave the number of streams to cnocl.
bool leave_streams_open(const std::vector<ConfigEntry>& entries) {
    return entries.size() == 1 && !entries.front().option("streams");
}

/// The baseline's streams, or fewer if the memory would not hold a work-group for each.
std::uint32_t count_streams(const Algorithm& algorithm, const Baseline& baseline, const ConfigEntry& entry) {
    Settings one_group = with_values(baseline.stream.settings, entry.values);
    if (!entry.values.contains("intensity")) one_group.intensity = one_group.worksize;
    const std::uint64_t groups = baseline.budget / stream_bytes(algorithm, one_group);
    return static_cast<std::uint32_t>(std::clamp<std::uint64_t>(groups, 1, baseline.streams));
}

/// One stream for each config entry. Those that set no intensity get an equal share of the baseline's hashes.
std::vector<Draft> draft_streams(const Algorithm& algorithm, const Baseline& baseline,
                                 std::vector<ConfigEntry> entries) {
    if (entries.size() > most_streams) {
        throw Error{Status::bad_input, fmt::format("{} has {} streams, and at most {} are allowed",
                                                   entries.back().place("device"), entries.size(), most_streams)};
    }
    if (const ConfigEntry only = entries.front(); entries.size() == 1) {
        entries.resize(only.option("streams").value_or(count_streams(algorithm, baseline, only)), only);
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

/// The part of the budget that the profile's own intensities may take. A tuned or configured one may take it all.
std::uint64_t budget_for(const opencl::Description& device, const Algorithm& algorithm, std::uint64_t budget,
                         const std::vector<Draft>& drafts) {
    const auto is_profiles = [](const Draft& draft) { return draft.stream.origin("intensity") == Origin::profile; };
    // cn/gpu waits for the cores, not for the memory.
    const bool is_limited = algorithm.base != Base::gpu && std::ranges::all_of(drafts, is_profiles);
    return is_limited ? std::min(budget, fast_memory(device)) : budget;
}

std::string describe_choice(const Algorithm& algorithm, const Plan& plan) {
    const std::vector<StreamPlan>& streams = plan.streams;
    std::string text = fmt::format("{} in {} MiB", describe_sizes(plan), mebibytes_needed(plan_bytes(algorithm, plan)));
    for (const std::string_view key : {"worksize", "layout", "aes_order"}) {
        std::set<std::string> values;
        for (const StreamPlan& stream : streams)
            values.insert(value_text(*find_knob(key), values_of(stream.settings).at(key)));
        text += fmt::format(", {} {}", key, fmt::join(values, "/"));
    }
    return text;
}

bool is_measured(const opencl::Description& device, const Profile& profile) {
    return !profile.measured_on.empty() && device.device_name.find(profile.measured_on) != std::string::npos;
}

std::string describe_origins(const std::vector<Draft>& drafts, std::string_view family, bool measured) {
    std::set<Origin> origins;
    for (const Draft& draft : drafts) {
        for (const Knob& knob : knobs()) origins.insert(draft.stream.origin(knob.key));
    }
    std::vector<std::string> sources;
    const std::string& file = drafts.front().entry.file;
    if (origins.contains(Origin::config)) sources.push_back(file.empty() ? "the config" : "the config " + file);
    if (origins.contains(Origin::tuned)) sources.emplace_back("the tuned results");
    if (origins.contains(Origin::profile)) {
        sources.push_back(
            fmt::format("the {} profile ({})", family, measured ? "measured on this chip" : "unmeasured"));
    }
    return fmt::format("{}", fmt::join(sources, ", then "));
}

/// Says what will make a plan slower than its user may expect.
void add_speed_notes(const opencl::Description& device, const Algorithm& algorithm, Plan& plan) {
    const Settings& first = plan.streams.front().settings;
    if (is_translation_layer(device)) {
        plan.notes.push_back(
            fmt::format("{} is a translation layer, which hides the card's compute units and is far "
                        "slower; install the OpenCL driver of the card's vendor",
                        device.platform_name));
    }
    if (algorithm.base == Base::gpu && !device.exact_division &&
        !uses_feature(device, algorithm, first, feature_named("short_division"))) {
        plan.notes.emplace_back(
            "the device announces no exact float division, so cn/gpu checks each quotient in integers, which is "
            "slower");
    }
    const std::uint64_t bytes = plan_bytes(algorithm, plan);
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

void check_limits(const ConfigEntry& entry, const RunLimits& limits) {
    const std::optional<std::uint32_t> resume = entry.option("resume_celsius");
    if (!resume || *resume < limits.stop_celsius) return;
    throw Error{Status::bad_input, fmt::format("{} is {}, but must be below stop_celsius, which is {}",
                                               entry.place("resume_celsius"), *resume, limits.stop_celsius)};
}

/// What keeps the device from all the memory that automatic settings may take on a card like it.
Conditions memory_limits(opencl::Description device, const ConfigEntry& entry) {
    Conditions limits;
    if (const auto most = entry.option("max_memory_mib")) limits.insert(fmt::format("max_memory_mib {}", *most));
    const std::uint64_t budget = memory_budget(device);
    device.free_mem = 0;
    // Windows alone takes a sixth of a GeForce's memory. Were that a limit, tuned results would come and go with it.
    const std::uint64_t usual = memory_budget(device) / 8 * (device.nv_compute_capability != 0 ? 6 : 7);
    if (budget < usual) limits.insert(fmt::format("{} GiB free", budget / mebibyte / 1024));
    return limits;
}

TuningTerms tuning_terms(const opencl::Description& device, const std::vector<ConfigEntry>& entries,
                         const Baseline& baseline) {
    const ConfigEntry& first = entries.front();
    const std::optional<std::uint32_t> wanted = first.option("autotune");
    TuningTerms terms{.while_mining = wanted ? std::optional{*wanted != 0} : std::nullopt,
                      .seconds = first.option("autotune_seconds").value_or(TuningTerms::default_seconds),
                      .memory_bytes = baseline.budget,
                      .streams_are_set = !leave_streams_open(entries),
                      .limits = memory_limits(device, first)};
    terms.conditions = terms.limits;
    if (const auto profile = first.option("profile"))
        terms.conditions.insert(fmt::format("profile {}", family_names().at(*profile)));
    if (terms.streams_are_set) {
        terms.conditions.insert(
            fmt::format("streams {}", entries.size() > 1 ? entries.size() : *first.option("streams")));
    }
    for (const auto& [key, value] : first.values) {
        if (key != "deadline_ms")
            terms.conditions.insert(fmt::format("{} {}", key, value_text(*find_knob(key), value)));
    }
    return terms;
}

}  // namespace

std::vector<Settings> Plan::settings() const {
    std::vector<Settings> all;
    for (const StreamPlan& stream : streams) all.push_back(stream.settings);
    return all;
}

std::uint64_t Plan::hashes_in_flight() const {
    std::uint64_t hashes = 0;
    for (const StreamPlan& stream : streams) hashes += stream.settings.intensity;
    return hashes;
}

RunLimits run_limits(const ConfigEntry& entry) {
    constexpr std::uint32_t usual_gap = 10;
    RunLimits limits{.load_percent = entry.option("load_percent").value_or(100)};
    const std::uint32_t stop = limits.stop_celsius = entry.option("stop_celsius").value_or(limits.stop_celsius);
    const std::uint32_t resume = entry.option("resume_celsius").value_or(stop);
    limits.resume_celsius = resume < stop ? resume : stop - std::min(stop, usual_gap);
    return limits;
}

std::uint64_t plan_bytes(const Algorithm& algorithm, const Plan& plan) {
    std::uint64_t bytes = 0;
    for (const StreamPlan& stream : plan.streams) bytes += stream_bytes(algorithm, stream.settings);
    return bytes;
}

std::string describe_sizes(const Plan& plan) {
    std::vector<std::uint32_t> sizes;
    for (const StreamPlan& stream : plan.streams) sizes.push_back(stream.settings.intensity);
    if (std::ranges::count(sizes, sizes.front()) == std::ssize(sizes)) sizes.resize(1);
    return fmt::format("{} stream{} of intensity {}", plan.streams.size(), plan.streams.size() == 1 ? "" : "s",
                       fmt::join(sizes, ", "));
}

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

    // What concerns the whole card is the same in every entry.
    const std::vector<ConfigEntry> entries = sources.entries.empty() ? std::vector<ConfigEntry>(1) : sources.entries;
    const std::optional<std::uint32_t> named_profile = entries.front().option("profile");
    std::string_view family = named_profile ? family_names().at(*named_profile) : plan.family;
    if (sources.generic_profile) family = generic_family;
    const Profile profile = profile_on(device, family, algorithm);
    Baseline baseline = from_profile(device, profile, entries.front());
    plan.tuning = tuning_terms(device, entries, baseline);
    const std::optional<Tuning>& tuned = plan.tuning.result =
        find_tuning(sources.tuned, given, algorithm, plan.tuning.conditions);
    if (tuned) adopt_tuning(device, algorithm, *tuned, baseline, plan.notes);
    if (tuned && tuned->raced == Raced::not_yet) plan.tuning.untuned = make_plan(given, algorithm, {entries}).streams;

    std::vector<Draft> drafts = draft_streams(algorithm, baseline, entries);
    for (Draft& draft : drafts) fit_groups(device, algorithm, draft, plan.notes);
    check_memory(without_assumed_memory(device, given), algorithm, drafts);
    const std::uint64_t budget = budget_for(device, algorithm, baseline.budget, drafts);
    reshape_for_memory(device, algorithm, budget, leave_streams_open(entries), drafts);
    share_memory(device, algorithm, budget, drafts);
    spread_fill_groups(device, profile, drafts);

    for (const Draft& draft : drafts) plan.streams.push_back(draft.stream);
    add_speed_notes(device, algorithm, plan);
    plan.reasons = profile.reasons;
    if (budget < baseline.budget) {
        plan.reasons.emplace_back(
            "older GeForces slow down over much memory, so only tuning or a config takes all of it");
    }
    plan.limits = run_limits(entries.front());
    check_limits(entries.front(), plan.limits);
    const bool measured = is_measured(device, profile);
    plan.tuning.is_needed = !measured && !(tuned && tuned->is_finished);
    plan.summary = fmt::format("{}: {}; from {}", subject, describe_choice(algorithm, plan),
                               describe_origins(drafts, family, measured));
    return plan;
}

}  // namespace cnocl
