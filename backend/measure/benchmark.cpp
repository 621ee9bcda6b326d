#include "backend/measure/benchmark.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <numeric>
#include <span>

#include "backend/core/words.hpp"
#include "backend/engine/rate_meter.hpp"
#include "backend/engine/worker.hpp"
#include "support/os.hpp"

namespace cnocl {
namespace {

struct Sample {
    Statistics totals;
    double time = seconds_now();
    double cpu_time = os::process_cpu_seconds();
};

/// The mean of the later half of the readings, since the power lags behind the load. 0 if there are none.
double settled_power(std::span<const double> watts) {
    const std::span later = watts.subspan(watts.size() / 2);
    return later.empty() ? 0 : std::accumulate(later.begin(), later.end(), 0.0) / static_cast<double>(later.size());
}

class Benchmark {
public:
    Benchmark(const Card& card, const Algorithm& algorithm, const BenchmarkOptions& options)
        : options_{options}, job_{sample_job(algorithm)}, worker_{std::make_shared<Engine>(card, options.on_fault)} {
        worker_.set_job(job_);
    }

    /// Nothing if recovery changed the plan meanwhile.
    std::optional<BenchmarkResult> steady_rate() {
        Sample first = next_batch();
        const Statistics before = first.totals;
        const SharedPlan plan = before.plan;
        const std::uint64_t warm = before.batches + plan->streams.size();
        while (first.totals.plan == plan && (!first.totals.verified || first.totals.batches < warm))
            first = next_batch();

        std::vector<double> power;
        RateMeter meter{first.totals, plan->streams.size(), options_.seconds};
        Sample last = first;
        std::optional<double> rate;
        while (!rate && last.totals.plan == plan) {
            last = next_batch();
            rate = meter.add(last.totals);
            if (const std::optional<double> watts = readings().watts; watts > 0) power.push_back(*watts);
            options_.on_progress(std::min(meter.seconds_until(last.totals), options_.seconds));
        }

        if (last.totals.errors > before.errors && last.totals.plan->streams == plan->streams) fail(last.totals.errors);
        if (last.totals.plan != plan) return std::nullopt;
        return BenchmarkResult{.plan = *plan,
                               .hashes_per_s = *rate,
                               .host_cores = (last.cpu_time - first.cpu_time) / (last.time - first.time),
                               .watts = settled_power(power),
                               .highest_celsius = highest_celsius_,
                               .totals = last.totals};
    }

    [[nodiscard]] std::uint64_t heat_pauses() const { return worker_.engine().statistics().heat_pauses; }

    /// Like XMRig, the benchmark sees a new job only between two calls.
    double useful_rate() {
        // The first job comes half way through a call, as it would on average.
        const double call_start = seconds_now();
        submit();
        const double start = (call_start + seconds_now()) / 2;

        std::uint64_t useful = 0;
        for (unsigned job = 1; job <= options_.jobs; ++job) {
            store(job_.blob.data(), ++job_.height);
            worker_.set_job(job_);
            next_nonce_ = 0;
            const std::uint64_t before = worker_.finished();
            std::uint64_t in_time = before;
            for (submit(); seconds_now() < start + job * options_.job_seconds; submit()) {
                in_time = worker_.finished();
                options_.on_progress(options_.seconds + seconds_now() - start);
            }
            useful += in_time - before;
        }
        return static_cast<double>(useful) / (options_.jobs * options_.job_seconds);
    }

private:
    [[nodiscard]] Readings readings() const { return worker_.engine().state()->sensors->get(Clock::now()); }

    // No hash meets target 0, so the host then has nothing to do but feed the device.
    void submit() {
        const std::uint64_t size = worker_.range_size();
        // With one range more than there are streams, a nonce comes back in another stream.
        const std::size_t streams = worker_.engine().plan(job_.algorithm)->streams.size();
        const std::uint64_t nonces = options_.on_hashes ? size * (streams + 1) : UINT32_MAX;
        if (next_nonce_ + size > nonces) next_nonce_ = 0;
        const std::vector<Winner> hashes =
            worker_.submit({static_cast<std::uint32_t>(next_nonce_), size}, options_.on_hashes ? UINT64_MAX : 0);
        next_nonce_ += size;
        highest_celsius_ = std::max(highest_celsius_, readings().celsius[core]);
        if (options_.on_hashes) options_.on_hashes(hashes);
        if (const Statistics totals = worker_.engine().statistics(); totals.wrong_results > 0) fail(totals.errors);
    }

    Sample next_batch() {
        const std::uint64_t before = worker_.engine().statistics().batches;
        while (true) {
            submit();
            const Statistics totals = worker_.engine().statistics();
            if (totals.batches > before) return {totals};
        }
    }

    [[noreturn]] static void fail(std::uint64_t errors) {
        throw Error{Status::wrong_result,
                    fmt::format("the device made {} errors, so its rate means nothing; run cnocl check", errors)};
    }

    const BenchmarkOptions& options_;
    Job job_;
    Worker worker_;
    std::uint64_t next_nonce_ = 0;
    std::optional<double> highest_celsius_;
};

}  // namespace

std::string heat_note(const BenchmarkResult& result) {
    return fmt::format("the card was too hot and paused {} time{}, so this rate may be too low", result.heat_pauses,
                       result.heat_pauses == 1 ? "" : "s");
}

BenchmarkResult benchmark(const Card& card, const Algorithm& algorithm, const BenchmarkOptions& options) {
    Benchmark run{card, algorithm, options};
    std::optional<BenchmarkResult> result;
    while (!result) result = run.steady_rate();
    if (options.jobs > 0) result->useful_hashes_per_s = run.useful_rate();
    result->heat_pauses = run.heat_pauses();
    return *result;
}

}  // namespace cnocl
