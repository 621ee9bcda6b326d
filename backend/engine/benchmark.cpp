#include "backend/engine/benchmark.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "backend/core/words.hpp"
#include "backend/engine/worker.hpp"
#include "support/os.hpp"

namespace cnocl {
namespace {

/// Streams of unequal sizes may never complete a round together, so the wait for that is limited to this many.
constexpr std::uint64_t most_extra_rounds = 3;

struct Sample {
    Statistics totals;
    double time = seconds_now();
    double cpu_time = os::process_cpu_seconds();
};

class Benchmark {
public:
    Benchmark(const Card& card, const Algorithm& algorithm, const BenchmarkOptions& options)
        : options_{options}, job_{sample_job(algorithm)}, worker_{std::make_shared<Engine>(card, options.on_fault)} {
        worker_.set_job(job_);
    }

    /// Nothing if recovery changed the plan meanwhile.
    std::optional<BenchmarkResult> steady_rate() {
        const SharedPlan plan = plan_in_use();
        const std::size_t streams = plan->streams.size();
        const Statistics before = worker_.engine().statistics();
        Sample first = next_batch();
        while (!first.totals.verified || first.totals.batches - before.batches <= streams) first = next_batch();

        Sample last = first;
        const auto measured_s = [&] { return seconds_between(first.totals.last_batch_at, last.totals.last_batch_at); };
        do {
            options_.on_progress(measured_s());
            last = next_batch();
        } while (measured_s() < options_.seconds && plan_in_use() == plan);

        // Streams finish at uneven intervals, so the span runs from one stream's batch to a batch of the same stream.
        const std::uint64_t limit = last.totals.batches + most_extra_rounds * streams;
        while ((last.totals.batches - first.totals.batches) % streams != 0 && last.totals.batches < limit) {
            options_.on_progress(options_.seconds);
            last = next_batch();
        }

        if (plan_in_use() != plan) return std::nullopt;
        if (last.totals.errors > before.errors) fail(last.totals.errors);
        return BenchmarkResult{
            .plan = *plan,
            .hashes_per_s = static_cast<double>(last.totals.hashes - first.totals.hashes) / measured_s(),
            .host_cores = (last.cpu_time - first.cpu_time) / (last.time - first.time),
            .totals = last.totals};
    }

    /// Like XMRig, it sees a new job only between two calls.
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
    [[nodiscard]] SharedPlan plan_in_use() const { return worker_.engine().plan(job_.algorithm); }

    // No hash meets target 0, so the host then has nothing to do but feed the device.
    void submit() {
        const std::uint64_t size = worker_.range_size();
        // With one range more than there are streams, a nonce comes back in another stream.
        const std::uint64_t nonces = options_.on_hashes ? size * (plan_in_use()->streams.size() + 1) : UINT32_MAX;
        if (next_nonce_ + size > nonces) next_nonce_ = 0;
        const std::vector<Winner> hashes =
            worker_.submit({static_cast<std::uint32_t>(next_nonce_), size}, options_.on_hashes ? UINT64_MAX : 0);
        next_nonce_ += size;
        if (options_.on_hashes) options_.on_hashes(hashes);
    }

    Sample next_batch() {
        const std::uint64_t before = worker_.engine().statistics().batches;
        while (true) {
            submit();
            const Statistics totals = worker_.engine().statistics();
            if (totals.wrong_results > 0) fail(totals.errors);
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
};

}  // namespace

BenchmarkResult benchmark(const Card& card, const Algorithm& algorithm, const BenchmarkOptions& options) {
    Benchmark run{card, algorithm, options};
    std::optional<BenchmarkResult> result;
    while (!result) result = run.steady_rate();
    if (options.jobs > 0) result->useful_hashes_per_s = run.useful_rate();
    return *result;
}

}  // namespace cnocl
