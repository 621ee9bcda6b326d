#include "cli/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "backend/config/config_file.hpp"
#include "backend/config/descriptions.hpp"
#include "backend/config/json.hpp"
#include "backend/gpus/family.hpp"
#include "backend/gpus/features.hpp"
#include "backend/gpus/limits.hpp"
#include "backend/plan/defines.hpp"
#include "backend/plan/resources.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

namespace cnocl::cli {
namespace {

/// A plan with what follows from it.
struct PlanReport {
    opencl::Description device;
    const Algorithm& algorithm;
    Plan plan;
    std::uint64_t memory_bytes = 0;
    std::uint64_t largest_buffer_bytes = 0;
};

PlanReport make_report(const opencl::Description& given, const Algorithm& algorithm, Plan plan) {
    std::vector<std::string> noted_by_the_plan;
    PlanReport report{with_assumptions(given, noted_by_the_plan), algorithm, std::move(plan)};
    for (const StreamPlan& stream : report.plan.streams) {
        const std::uint64_t hashes = buffer_hashes(report.device, algorithm, stream.settings).front();
        report.memory_bytes += stream_bytes(algorithm, stream.settings);
        report.largest_buffer_bytes =
            std::max(report.largest_buffer_bytes, hashes * stored_bytes(algorithm, stream.settings));
    }
    return report;
}

const char* origin_name(Origin origin) {
    if (origin == Origin::config) return "config";
    return origin == Origin::tuned ? "tuned" : "profile";
}

Json defines_json(const PlanReport& report, const Settings& settings) {
    Json object = Json::object();
    for (const auto& [name, value] : kernel_defines(report.device, report.algorithm, settings)) {
        const Json number = Json::parse(value, nullptr, false);
        object[name] = number.is_number() ? number : Json(value);
    }
    return object;
}

Json report_json(const PlanReport& report) {
    Json threads = Json::array();
    for (const StreamPlan& stream : report.plan.streams) {
        Json& thread = threads.emplace_back(settings_to_json(stream.settings));
        for (const Knob& knob : knobs())
            thread["origins"][std::string{knob.key}] = origin_name(stream.origin(knob.key));
        thread["memory_bytes"] = stream_bytes(report.algorithm, stream.settings);
        thread["cn1_options"] = mix_options(report.device, report.algorithm, stream.settings);
        thread["defines"] = defines_json(report, stream.settings);
    }
    return {{"index", report.device.index},
            {"device_name", report.device.device_name},
            {"family", report.plan.family},
            {"algo", report.algorithm.name},
            {"summary", report.plan.summary},
            {"defines", threads.empty() ? Json::object() : threads.front()["defines"]},
            {"threads", threads},
            {"memory_bytes", report.memory_bytes},
            {"largest_buffer_bytes", report.largest_buffer_bytes},
            {"reasons", report.plan.reasons},
            {"notes", report.plan.notes}};
}

void print_stream(const PlanReport& report, const StreamPlan& stream) {
    for (const Knob& knob : knobs()) {
        const auto feature = std::ranges::find(all_features(), knob.key, &Feature::key);
        const bool is_offered = feature == all_features().end() || feature->offered(report.device);
        const bool matters = is_offered && knob.matters(report.algorithm, stream.settings);
        if (!matters && stream.origin(knob.key) != Origin::config) continue;
        fmt::print("  {:<16} {:<11} {}{}\n", knob.key, value_text(knob, knob.access.get(stream.settings)),
                   origin_name(stream.origin(knob.key)), matters ? "" : " (no effect here)");
    }
}

void print_defines(const PlanReport& report, const StreamPlan& stream) {
    std::string line = "  defines         ";
    for (const auto& [name, value] : kernel_defines(report.device, report.algorithm, stream.settings)) {
        if (line.size() + name.size() + value.size() > 98)
            fmt::print("{}\n", std::exchange(line, std::string(18, ' ')));
        line += fmt::format(" {}={}", name, value);
    }
    fmt::print("{}\n", line);
}

void print_limits(const PlanReport& report) {
    const RunLimits& limits = report.plan.limits;
    fmt::print("Works {}% of the time; pauses at {} C and goes on at {} C{}\n", limits.load_percent,
               limits.stop_celsius, limits.resume_celsius,
               limits.has_default_stop() ? ", or sooner at the driver's critical mark" : "");
    const TuningTerms& tuning = report.plan.tuning;
    if (tuning.while_mining.value_or(tuning.is_needed && report.device.device_type == "GPU")) {
        fmt::print("Under XMRig it is tuned while it mines, for at most {} s\n", tuning.seconds);
    }
}

void print_report(const PlanReport& report, bool with_defines) {
    const std::vector<StreamPlan>& streams = report.plan.streams;
    fmt::print("{}\n", printable(report.plan.summary));
    for (std::size_t first = 0, end = 0; first < streams.size(); first = end) {
        while (end < streams.size() && streams[end] == streams[first]) ++end;
        fmt::print("\n{}:\n",
                   end - first == 1 ? fmt::format("Stream {}", end) : fmt::format("Streams {} to {}", first + 1, end));
        print_stream(report, streams[first]);
        if (with_defines) print_defines(report, streams[first]);
    }
    if (streams.empty()) return;
    fmt::print("\nMemory: {} MiB of {}; largest buffer {} MiB of {}\n", mebibytes_needed(report.memory_bytes),
               report.device.global_mem / mebibyte, mebibytes_needed(report.largest_buffer_bytes),
               report.device.max_alloc / mebibyte);
    print_limits(report);
    fmt::print("Family {}. Why its profile is so: {}\n", report.plan.family, fmt::join(report.plan.reasons, ";\n  "));
    for (const std::string& note : report.plan.notes) fmt::print("Note: {}\n", printable(note));
}

/// Those that mining would use. Where it would use none, all are shown, each with the reason.
std::vector<std::size_t> devices_to_show(const PlanOptions& options, const std::vector<opencl::Description>& devices,
                                         const Config& config) {
    if (options.describe && options.choice.devices.empty()) return choose_devices(devices, config, {"all"});
    try {
        return choose_devices(devices, config, options.choice.devices);
    } catch (const Error& error) {
        if (error.status() != Status::no_device) throw;
        return choose_devices(devices, config, {"all"});
    }
}

/// A file that was copied from another rig may have been made on other cards.
void mention_unused(const std::vector<TunedResult>& tuned, const std::vector<opencl::Description>& devices) {
    const auto is_used = [&](const TunedResult& result) {
        return std::ranges::any_of(devices, [&](const opencl::Description& device) { return is_for(result, device); });
    };
    if (tuned.empty() || std::ranges::any_of(tuned, is_used)) return;
    log::warning(
        "the tuned results in {} match no card here, so they are not used; cnocl tuned list shows which cards "
        "they are for",
        tuned_file().string());
}

Plan idle_plan(const opencl::Description& device, const Config& config) {
    return {
        .family = std::string{identify(device).family},
        .summary = fmt::format("{} is left alone, since {} does not list it; --device {} shows its automatic settings",
                               label(device), config.file, device.index)};
}

}  // namespace

void run_plan(const PlanOptions& options) {
    const Algorithm& algorithm = algorithm_named(options.algo);
    const Config config = load_config(options.choice.config);
    const std::vector<opencl::Description> devices =
        options.describe ? parse_descriptions(Document::read(*options.describe)) : describe_devices();
    const std::vector<TunedResult> tuned = load_tuned();

    std::vector<PlanReport> reports;
    for (const std::size_t position : devices_to_show(options, devices, config)) {
        const opencl::Description& device = devices[position];
        const bool idle = options.choice.devices.empty() && leaves_alone(config, device);
        reports.push_back(make_report(
            device, algorithm, idle ? idle_plan(device, config) : make_planner(device, {config, tuned})(algorithm)));
    }
    mention_unused(tuned, devices);
    if (options.json) {
        Json result = report_json(reports.front());
        result["other_devices"] = Json::array();
        for (const PlanReport& report : std::span{reports}.subspan(1))
            result["other_devices"].push_back(report_json(report));
        fmt::print("{}", json_text(result));
        return;
    }
    for (const PlanReport& report : reports) {
        if (&report != &reports.front()) fmt::print("\n");
        print_report(report, options.defines);
    }
}

}  // namespace cnocl::cli
