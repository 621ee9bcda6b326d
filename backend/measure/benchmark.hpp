#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "backend/engine/engine.hpp"

namespace cnocl {

struct BenchmarkOptions {
    double seconds = 0;  ///< At least, after warming up.
    OnFault on_fault = OnFault::stop;

    /// Afterwards, this many new jobs of `job_seconds` each, with rising heights.
    unsigned jobs = 0;
    double job_seconds = 0;

    /// Is given the seconds measured so far, at about every batch after the warm-up.
    std::function<void(double)> on_progress = [](double) {};

    /// If set, it gets every hash of sample_job(), and the same nonces come round again and again in other memory.
    std::function<void(const std::vector<Winner>&)> on_hashes;
};

struct BenchmarkResult {
    Plan plan;  ///< The plan that was measured. Recovery may have changed it from the card's own.
    double hashes_per_s = 0;
    double host_cores = 0;                  ///< Processor time of this whole process, per second.
    double watts = 0;                       ///< By the card's own sensor; 0 if it has none.
    std::optional<double> highest_celsius;  ///< Of its core.
    Statistics totals;
    std::uint64_t heat_pauses = 0;  ///< With any, the rates may be lower than the card could reach.

    /// With new jobs: the rate of the hashes that came back while their job was still current.
    std::optional<double> useful_hashes_per_s;
};

/// Words for a result that heat has disturbed.
[[nodiscard]] std::string heat_note(const BenchmarkResult& result);

/// Mines made-up jobs on the card the way XMRig would. It warms up until every stream has passed its self-test, and
/// then times whole rounds of all streams. Throws Error if the device fails or any checked hash is wrong.
[[nodiscard]] BenchmarkResult benchmark(const Card& card, const Algorithm& algorithm, const BenchmarkOptions& options);

}  // namespace cnocl
