#include "cli/bench.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <nlohmann/json.hpp>
#include <optional>

#include "autotune/children/miners.hpp"
#include "backend/config/json.hpp"
#include "backend/engine/stream/errors.hpp"
#include "backend/gpus/limits.hpp"
#include "backend/measure/benchmark.hpp"
#include "backend/measure/phases.hpp"
#include "cli/cards.hpp"
#include "cli/limit.hpp"
#include "cli/output.hpp"
#include "support/log.hpp"
#include "support/table.hpp"

namespace cnocl::cli {
namespace {

struct BenchReport {
    BenchmarkResult steady;
    PerPhase<double> phase_s;
    std::optional<Limit> limit;
};

/// Device seconds of each phase of one batch that has the device to itself.
PerPhase<double> time_phases(const opencl::Device& device, const Algorithm& algorithm, const Plan& plan) {
    const Settings& settings = plan.streams.front().settings;
    Phases phases{device, algorithm, settings, SelfTest::off, plan.limits};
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
    report.phase_s = time_phases(card.device, algorithm, plan);
    if (!options.limit) return report;
    HeatGuard{card.device.description}.wait_until_cool(plan.limits);
    report.limit = translating_errors([&] { return measure_limit(card.device, algorithm, plan); });
    return report;
}

/// 0 if the power is unknown.
double per_joule(double hashes_per_s, double watts) {
    return watts > 0 ? hashes_per_s / watts : 0;
}

Json to_json(const opencl::Description& device, const BenchReport& report) {
    const BenchmarkResult& steady = report.steady;
    Json json{{"index", device.index},
              {"device_name", device.device_name},
              {"hashes_per_s", steady.hashes_per_s},
              {"heat_pauses", steady.heat_pauses},
              {"checks", steady.totals.checks},
              {"host_cores", steady.host_cores},
              {"longest_launch_ms", 1e3 * steady.totals.longest_launch_s},
              {"memory_bytes", steady.totals.memory_bytes},
              {"watts", or_null(steady.watts)},
              {"hashes_per_joule", or_null(per_joule(steady.hashes_per_s, steady.watts))}};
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
    if (steady.heat_pauses > 0) fmt::print("  heat     {}\n", heat_note(steady));
    fmt::print("  checked  {} of its hashes, against the CPU reference or a known answer\n", steady.totals.checks);
    const PerPhase<double>& seconds = report.phase_s;
    fmt::print("  runs     {}\n", describe_sizes(steady.plan));
    fmt::print(
        "  phases   fill (cn0) {:.1f} ms, main loop (cn1) {:.1f} ms, fold (cn2) {:.1f} ms, final hash {:.1f} ms, "
        "for one stream alone\n",
        1e3 * seconds[Phase::cn0], 1e3 * seconds[Phase::cn1], 1e3 * seconds[Phase::cn2],
        1e3 * seconds[Phase::finalize]);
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

/// One entry for each combination of the knob flags' values.
std::vector<ConfigEntry> knob_combinations(const autotune::Pins& knobs) {
    constexpr std::size_t most = 256;
    std::vector<ConfigEntry> combinations(1);
    for (const auto& [key, values] : knobs) {
        if (combinations.size() * values.size() > most) {
            throw Error{Status::bad_input, fmt::format("the flags make over {} combinations; give fewer values, or let "
                                                       "cnocl autotune search them",
                                                       most)};
        }
        for (ConfigEntry entry : std::exchange(combinations, {})) {
            for (const std::uint32_t value : values) {
                (key == "streams" ? entry.options : entry.values)[key] = value;
                combinations.push_back(entry);
            }
        }
    }
    return combinations;
}

std::vector<Card> with_flags(std::vector<Card> cards, const SavedSettings& settings, const ConfigEntry& flags) {
    for (Card& card : cards) card.planner = make_planner(card.device.description, settings, flags);
    return cards;
}

/// What the runs of one command have come to.
class BenchResults {
public:
    explicit BenchResults(const BenchOptions& options) : options_{options} {}

    /// Measures all cards at once, as they would mine.
    void measure(const std::vector<Card>& cards, const Algorithm& algorithm, const ConfigEntry& flags) {
        std::atomic<double> seconds_done = 0;
        const auto status = [&] {
            if (seconds_done == 0) return fmt::format("{}: building kernels and warming up", algorithm.name);
            const double total = options_.seconds + options_.jobs() * options_.job_seconds;
            return fmt::format("{}: measured {:.1f} of {:.1f} s", algorithm.name, std::min(seconds_done.load(), total),
                               total);
        };
        auto reports = on_each_card(
            cards, [&](const Card& card) { return bench(card, algorithm, options_, seconds_done); }, status);

        Json settings = values_to_json(flags.options, device_options());
        settings.update(values_to_json(flags.values));
        Total total;
        for (std::size_t i = 0; i < cards.size(); ++i) {
            const opencl::Description& device = cards[i].device.description;
            try {
                add(device, algorithm, settings, reports[i].get(), total);
            } catch (const Error& error) {
                failures.emplace_back(error.status(), fmt::format("no rate of {} for {}: {}", algorithm.name,
                                                                  label(device), error.what()));
            }
        }
        if (total.devices.empty()) return;
        if (total.devices.size() > 1) add_row(algorithm, "all", settings, total.hashes_per_s, total.watts);
        results_.push_back({{"algo", algorithm.name},
                            {"hashes_per_s", total.hashes_per_s},
                            {"watts", or_null(total.watts)},
                            {"hashes_per_joule", or_null(per_joule(total.hashes_per_s, total.watts))},
                            {"settings", settings},
                            {"devices", total.devices}});
    }

    void print_summary() const {
        if (results_.empty()) return;
        Json first = results_.front();
        first["results"] = results_;
        print_now(options_.json ? json_text(first) : "\n" + table_text(rows_, "<>>>><"));
    }

    std::vector<Error> failures;

private:
    struct Total {
        double hashes_per_s = 0;
        double watts = 0;  ///< 0 unless every card has a figure.
        Json devices = Json::array();
    };

    void add(const opencl::Description& device, const Algorithm& algorithm, const Json& settings,
             const BenchReport& report, Total& total) {
        const BenchmarkResult& steady = report.steady;
        if (steady.heat_pauses > 0) log::warning("{}: {}: {}", label(device), algorithm.name, heat_note(steady));
        total.hashes_per_s += steady.hashes_per_s;
        total.watts = steady.watts > 0 && (total.devices.empty() || total.watts > 0) ? total.watts + steady.watts : 0;
        total.devices.push_back(to_json(device, report));
        add_row(algorithm, std::to_string(device.index), settings, steady.hashes_per_s, steady.watts);
        if (!options_.json) print(device, algorithm, options_, report);
        std::fflush(stdout);
    }

    void add_row(const Algorithm& algorithm, const std::string& device, const Json& settings, double hashes_per_s,
                 double watts) {
        std::string flags;
        for (const auto& [key, value] : settings.items()) {
            flags += fmt::format("--{} {} ", key, value.is_string() ? value.get<std::string>() : json_line(value));
        }
        rows_.push_back({std::string{algorithm.name}, device, rate_text(hashes_per_s),
                         watts > 0 ? rate_text(watts) : "-",
                         watts > 0 ? rate_text(per_joule(hashes_per_s, watts)) : "-", flags});
    }

    const BenchOptions& options_;
    Json results_ = Json::array();
    std::vector<TableRow> rows_{{"algo", "device", "H/s", "watts", "H/joule", ""}};
};

}  // namespace

void run_bench(const BenchOptions& options) {
    const std::vector<Algorithm> chosen = chosen_algorithms(options.algos);
    const std::vector<ConfigEntry> combinations = knob_combinations(options.knobs);
    const bool several = chosen.size() * combinations.size() > 1;
    const SavedSettings settings = load_settings(options.choice);
    const std::vector<Card> cards = choose_cards(options.choice, settings);
    for (const Card& card : cards) autotune::warn_of_miners(card.device.description);
    BenchResults results{options};
    for (const Algorithm& algorithm : chosen) {
        for (const ConfigEntry& flags : combinations) {
            try {
                results.measure(cards_for(with_flags(cards, settings, flags), algorithm), algorithm, flags);
            } catch (const Error& error) {
                if (!several) throw;
                results.failures.push_back(error);
            }
        }
    }
    results.print_summary();
    throw_if_any(results.failures);
}

}  // namespace cnocl::cli
