#include "cli/bench.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <nlohmann/json.hpp>
#include <optional>

#include "backend/config/json.hpp"
#include "backend/engine/benchmark.hpp"
#include "backend/engine/phases.hpp"
#include "backend/engine/stream/errors.hpp"
#include "backend/gpus/limits.hpp"
#include "cli/cards.hpp"
#include "cli/limit.hpp"

namespace cnocl::cli {
namespace {

struct BenchReport {
    BenchmarkResult steady;
    PerPhase<double> phase_s;
    std::optional<Limit> limit;
};

/// Device seconds of each phase of one batch that has the device to itself.
PerPhase<double> time_phases(const opencl::Device& device, const Algorithm& algorithm, const Settings& settings) {
    Phases phases{device, algorithm, settings};
    phases.load(sample_job(algorithm), {0, settings.intensity});
    PerPhase<double> seconds;
    for (const Phase phase : all_phases) seconds[phase] = phases.run(phase);
    return seconds;
}

BenchReport bench(const Card& card, const Algorithm& algorithm, const BenchOptions& options,
                  std::atomic<double>& seconds_done) {
    BenchReport report{benchmark(card, algorithm,
                                 {.seconds = options.seconds,
                                  .on_fault = OnFault::recover,
                                  .jobs = options.jobs(),
                                  .job_seconds = options.job_seconds,
                                  .on_progress = [&](double seconds) { seconds_done = seconds; }})};
    const Plan& plan = report.steady.plan;
    report.phase_s = time_phases(card.device, algorithm, plan.streams.front().settings);
    if (options.limit) report.limit = translating_errors([&] { return measure_limit(card.device, algorithm, plan); });
    return report;
}

Json to_json(const opencl::Description& device, const BenchReport& report) {
    const BenchmarkResult& steady = report.steady;
    Json json{{"index", device.index},
              {"device_name", device.device_name},
              {"hashes_per_s", steady.hashes_per_s},
              {"checks", steady.totals.checks},
              {"host_cores", steady.host_cores},
              {"longest_launch_ms", 1e3 * steady.totals.longest_launch_s},
              {"memory_bytes", steady.totals.memory_bytes}};
    for (const Phase phase : all_phases) json["phase_ms"][name(phase)] = 1e3 * report.phase_s[phase];
    if (steady.useful_hashes_per_s) json["useful_share"] = *steady.useful_hashes_per_s / steady.hashes_per_s;
    if (report.limit) {
        json["limit_hashes_per_s"] = report.limit->hashes_per_s;
        json["limit_share"] = steady.hashes_per_s / report.limit->hashes_per_s;
    }
    return json;
}

void print(const opencl::Description& device, const Algorithm& algorithm, const BenchOptions& options,
           const BenchReport& report) {
    const BenchmarkResult& steady = report.steady;
    fmt::print("{}: {} at {:.1f} H/s\n", label(device), algorithm.name, steady.hashes_per_s);
    fmt::print("  checked  {} hashes, against the CPU reference or a known answer\n", steady.totals.checks);
    fmt::print("  phases  ");
    for (const Phase phase : all_phases) fmt::print(" {} {:.1f} ms,", name(phase), 1e3 * report.phase_s[phase]);
    fmt::print(" for one batch of {} alone\n", steady.plan.streams.front().settings.intensity);
    fmt::print("  uses     {} MiB of device memory, {:.1f}% of a CPU core, launches of up to {:.0f} ms\n",
               steady.totals.memory_bytes / mebibyte, 100 * steady.host_cores, 1e3 * steady.totals.longest_launch_s);
    if (steady.useful_hashes_per_s) {
        fmt::print("  useful   {:.1f} H/s with a new job every {:g} s: {:.1f}% of the steady rate\n",
                   *steady.useful_hashes_per_s, options.job_seconds,
                   100 * *steady.useful_hashes_per_s / steady.hashes_per_s);
    }
    if (report.limit) {
        fmt::print("  limit    {:.1f} H/s ({}): {:.1f}% reached\n", report.limit->hashes_per_s, report.limit->bound,
                   100 * steady.hashes_per_s / report.limit->hashes_per_s);
    }
}

}  // namespace

void run_bench(const BenchOptions& options) {
    const Algorithm& algorithm = algorithm_named(options.algorithm);
    const std::vector<Card> cards = cards_for(options.choice, algorithm);
    std::atomic<double> seconds_done = 0;
    const auto status = [&]() -> std::string {
        if (seconds_done == 0) return "building kernels and warming up";
        const double total = options.seconds + options.jobs() * options.job_seconds;
        return fmt::format("measured {:.0f} of {:.0f} s", std::min(seconds_done.load(), total), total);
    };
    auto reports = on_each_card(
        cards, [&](const Card& card) { return bench(card, algorithm, options, seconds_done); }, status);

    double total = 0;
    Json devices = Json::array();
    std::vector<Error> failures;
    for (std::size_t i = 0; i < cards.size(); ++i) {
        const opencl::Description& device = cards[i].device.description;
        try {
            const BenchReport report = reports[i].get();
            total += report.steady.hashes_per_s;
            devices.push_back(to_json(device, report));
            if (!options.json) print(device, algorithm, options, report);
        } catch (const Error& error) {
            failures.emplace_back(error.status(), fmt::format("no rate for device {}: {}", device.index, error.what()));
        }
    }
    if (options.json && !devices.empty()) {
        fmt::print("{}", json_text({{"algo", algorithm.name}, {"hashes_per_s", total}, {"devices", devices}}));
    } else if (devices.size() > 1) {
        fmt::print("{} devices: {:.1f} H/s\n", failures.empty() ? "all" : "these", total);
    }
    throw_if_any(failures);
}

}  // namespace cnocl::cli
