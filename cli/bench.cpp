#include "cli/bench.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <nlohmann/json.hpp>
#include <optional>

#include "backend/config/json.hpp"
#include "backend/gpus/limits.hpp"
#include "cli/cards.hpp"
#include "cli/limit.hpp"
#include "cli/measure.hpp"

namespace cnocl::cli {
namespace {

struct BenchReport {
    Plan plan;
    Measurement::Steady steady;
    std::optional<double> useful_per_s;
    PerPhase<double> phase_s;
    std::optional<Limit> limit;
};

BenchReport bench(const Card& card, const Algorithm& algorithm, const BenchOptions& options,
                  std::atomic<double>& seconds_done) {
    BenchReport report{.plan = card.planner(algorithm)};
    {
        double earlier = 0;
        Measurement measurement{card, algorithm, [&](double seconds) { seconds_done = earlier + seconds; }};
        report.steady = measurement.steady(options.seconds);
        earlier = options.seconds;
        if (options.jobs() > 0) {
            report.useful_per_s = measurement.useful_hashes_per_s(options.job_seconds, options.jobs());
        }
    }
    report.phase_s = time_phases(card.device, algorithm, report.plan.streams.front().settings);
    if (options.limit) report.limit = measure_limit(card.device, algorithm, report.plan);
    return report;
}

Json to_json(const opencl::Description& device, const BenchReport& report) {
    const Measurement::Steady& steady = report.steady;
    Json json{{"index", device.index},
              {"device_name", device.device_name},
              {"hashes_per_s", steady.hashes_per_s},
              {"checks", steady.totals.checks},
              {"host_cores", steady.host_cores},
              {"longest_launch_ms", 1e3 * steady.totals.longest_launch_s},
              {"memory_bytes", steady.totals.memory_bytes}};
    for (const Phase phase : all_phases) json["phase_ms"][name(phase)] = 1e3 * report.phase_s[phase];
    if (report.useful_per_s) json["useful_share"] = *report.useful_per_s / steady.hashes_per_s;
    if (report.limit) {
        json["limit_hashes_per_s"] = report.limit->hashes_per_s;
        json["limit_share"] = steady.hashes_per_s / report.limit->hashes_per_s;
    }
    return json;
}

void print(const opencl::Description& device, const Algorithm& algorithm, const BenchOptions& options,
           const BenchReport& report) {
    const Measurement::Steady& steady = report.steady;
    fmt::print("{}: {} at {:.1f} H/s\n", label(device), algorithm.name, steady.hashes_per_s);
    fmt::print("  checked  {} hashes, against the CPU reference or a known answer\n", steady.totals.checks);
    fmt::print("  phases  ");
    for (const Phase phase : all_phases) fmt::print(" {} {:.1f} ms,", name(phase), 1e3 * report.phase_s[phase]);
    fmt::print(" for one batch of {} alone\n", report.plan.streams.front().settings.intensity);
    fmt::print("  uses     {} MiB of device memory, {:.1f}% of a CPU core, launches of up to {:.0f} ms\n",
               steady.totals.memory_bytes / mebibyte, 100 * steady.host_cores, 1e3 * steady.totals.longest_launch_s);
    if (report.useful_per_s) {
        fmt::print("  useful   {:.1f} H/s with a new job every {:g} s: {:.1f}% of the steady rate\n",
                   *report.useful_per_s, options.job_seconds, 100 * *report.useful_per_s / steady.hashes_per_s);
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
        return fmt::format("measured {:.0f} of {:.0f} s", seconds_done.load(), total);
    };
    const std::vector<BenchReport> reports = on_each_card(
        cards, [&](const Card& card) { return bench(card, algorithm, options, seconds_done); }, status);

    double total = 0;
    Json devices = Json::array();
    for (std::size_t i = 0; i < cards.size(); ++i) {
        total += reports[i].steady.hashes_per_s;
        devices.push_back(to_json(cards[i].device.description, reports[i]));
        if (!options.json) print(cards[i].device.description, algorithm, options, reports[i]);
    }
    if (options.json) {
        fmt::print("{}", json_text({{"algo", algorithm.name}, {"hashes_per_s", total}, {"devices", devices}}));
    } else if (cards.size() > 1) {
        fmt::print("all devices: {:.1f} H/s\n", total);
    }
}

}  // namespace cnocl::cli
