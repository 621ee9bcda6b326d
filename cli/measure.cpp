#include "cli/measure.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "backend/engine/phases.hpp"
#include "support/clock.hpp"
#include "support/error.hpp"
#include "support/os.hpp"

namespace cnocl::cli {
namespace {

struct Sample {
    explicit Sample(const Engine& engine) : totals{engine.statistics()} {}

    Statistics totals;
    double time = seconds_now();
    double cpu_time = os::process_cpu_seconds();
};

}  // namespace

Measurement::Measurement(const Card& card, const Algorithm& algorithm, std::function<void(double)> on_progress)
    : job_{sample_job(algorithm)},
      plan_{card.planner(algorithm)},
      engine_{std::make_shared<Engine>(card)},
      worker_{engine_},
      on_progress_{std::move(on_progress)} {
    worker_.set_job(job_);
}

void Measurement::next_job() {
    ++job_.height;
    for (std::size_t i = 0; i < sizeof job_.height; ++i) job_.blob[i] = static_cast<std::uint8_t>(job_.height >> 8 * i);
    worker_.set_job(job_);
    next_nonce_ = 0;
}

// No hash meets target 0, so the host has nothing to do but feed the device. The engine checks its own samples.
void Measurement::submit() {
    std::uint64_t size = 1;
    for (const StreamPlan& stream : plan_.streams) size = std::max<std::uint64_t>(size, stream.settings.intensity);
    size *= plan_.streams.size() / Worker::most_ranges + 1;
    if (next_nonce_ + size > UINT32_MAX) next_nonce_ = 0;
    worker_.submit({static_cast<std::uint32_t>(next_nonce_), size}, 0);
    next_nonce_ += size;
}

Measurement::Steady Measurement::steady(double seconds) {
    const auto next_batch = [this] {
        const std::uint64_t before = engine_->statistics().batches;
        while (engine_->statistics().batches == before) submit();
        return Sample{*engine_};
    };
    const std::size_t streams = plan_.streams.size();
    on_progress_(0);
    Sample first = next_batch();
    while (first.totals.batches <= streams) first = next_batch();

    // Streams finish at uneven intervals, so the span runs from one stream's batch to a batch of the same stream.
    Sample last = next_batch();
    while (last.time - first.time < seconds || (last.totals.batches - first.totals.batches) % streams != 0) {
        on_progress_(std::min(last.time - first.time, seconds));
        last = next_batch();
    }
    if (last.totals.errors > 0) {
        throw Error{
            Status::wrong_result,
            fmt::format("the device made {} errors, so its rate means nothing; run cnocl check", last.totals.errors)};
    }

    const double span = last.time - first.time;
    return {.hashes_per_s = static_cast<double>(last.totals.hashes - first.totals.hashes) / span,
            .host_cores = (last.cpu_time - first.cpu_time) / span,
            .totals = last.totals};
}

double Measurement::useful_hashes_per_s(double job_seconds, unsigned jobs) {
    // The first job comes half way through a call, as it would on average.
    const double call_start = seconds_now();
    submit();
    const double start = (call_start + seconds_now()) / 2;

    std::uint64_t useful = 0;
    for (unsigned job = 1; job <= jobs; ++job) {
        next_job();
        const std::uint64_t before = worker_.finished();
        std::uint64_t in_time = before;
        for (submit(); seconds_now() < start + job * job_seconds; submit()) {
            in_time = worker_.finished();
            on_progress_(seconds_now() - start);
        }
        useful += in_time - before;
    }
    return static_cast<double>(useful) / (jobs * job_seconds);
}

PerPhase<double> time_phases(const opencl::Device& device, const Algorithm& algorithm, const Settings& settings) {
    Phases phases{device, algorithm, settings};
    phases.load(sample_job(algorithm), {0, settings.intensity});
    PerPhase<double> seconds;
    for (const Phase phase : all_phases) seconds[phase] = phases.run(phase);
    return seconds;
}

}  // namespace cnocl::cli
