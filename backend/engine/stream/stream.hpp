#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "backend/core/phase.hpp"
#include "backend/core/settings.hpp"
#include "backend/engine/stream/batch.hpp"
#include "support/clock.hpp"

/// All that the rest of the engine asks of a device. OpenCL provides it, and so do the tests' fakes.
namespace cnocl {

/// A command queue with its own scratchpads. It runs one batch at a time as a series of short launches, and never
/// waits for them: its owner calls advance() now and then. Calls throw cl::Error or Error.
class Stream {
public:
    /// Device time of launches.
    struct Times {
        PerPhase<double> seconds;
        double longest_launch_s = 0;
    };

    virtual ~Stream() = default;

    /// Builds the kernels for later batches, and keeps the memory. `among_others` says that the device runs further
    /// streams. This, choose_kernels(), start() and free_memory() need an idle stream.
    virtual void configure(const Algorithm& algorithm, const Settings& settings, bool among_others) = 0;

    /// Comes before each start(). False if the kernels are not yet the job's final ones: cn/r runs on an interpreter
    /// until its height is compiled, and may change to the compiled kernel in the middle of the batch.
    virtual bool choose_kernels(const Job& job) = 0;

    /// Takes memory for a batch of at most the intensity, and loads it. One launch will end exactly where the share
    /// `mark` of the main loop is done.
    virtual void start(const Batch& batch, double mark) = 0;

    /// Takes note of launches that have ended, and queues more, of no later phase than `last`.
    virtual void advance(Phase last) = 0;

    /// Only takes note of launches that have ended. The batch goes on at the next advance().
    virtual void collect() = 0;

    /// Launches nothing more of this batch.
    virtual void abandon() = 0;

    /// Whether no launch is left to wait for. Just after advance(), the phases up to `last` have then ended.
    [[nodiscard]] virtual bool idle() const = 0;

    /// The share of the batch's main loop that has ended.
    [[nodiscard]] virtual double progress() const = 0;

    /// The same, with a guess at how far the running launch has come.
    [[nodiscard]] virtual double estimated_progress() const { return progress(); }

    /// When the running launch, or else a driver call made now, counts as a hang.
    [[nodiscard]] virtual Clock::time_point deadline() const = 0;

    /// What a finished batch reported, by rising slot. Throws Error (no_work) if a launch did no work.
    [[nodiscard]] virtual std::vector<Result> read_results() = 0;

    /// Of the launches that have ended since the last call.
    [[nodiscard]] virtual Times take_times() = 0;

    [[nodiscard]] virtual std::uint64_t memory_bytes() const = 0;
    virtual void free_memory() = 0;
};

/// One device's driver. It touches the device only when asked to.
class Driver {
public:
    virtual ~Driver() = default;

    [[nodiscard]] virtual std::unique_ptr<Stream> open_stream() = 0;

    /// The settings without those of the GPU's features that fail a test on this card and driver.
    [[nodiscard]] virtual Settings without_failing_features(const Algorithm& algorithm, const Settings& settings) = 0;

    /// Has kernels built in the background, so that configure() need not wait for them. Call until it is true.
    [[nodiscard]] virtual bool build_ahead(const Algorithm& algorithm, const Settings& settings) = 0;

    /// Drops the context and its kernels. Streams that are left may only be collected and destroyed.
    virtual void reset() = 0;

    /// How much of `wanted` bytes the device grants now. 0 means that it runs nothing at all.
    [[nodiscard]] virtual std::uint64_t measure_free_memory(std::uint64_t wanted) = 0;

    /// The free memory that the driver reports now, or 0 if it reports none.
    [[nodiscard]] virtual std::uint64_t reported_free_memory() = 0;
};

}  // namespace cnocl
