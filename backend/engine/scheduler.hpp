#pragma once

#include <list>
#include <optional>

#include "backend/engine/stream/opencl_stream.hpp"
#include "backend/engine/verifier.hpp"
#include "backend/engine/work_queue.hpp"
#include "backend/plan/plan.hpp"

namespace cnocl {

/// One device's streams for one algorithm, kept fed from the queue and out of step with each other, so that one
/// fills or folds while the others mix. Calls throw cl::Error or Error; the pipeline can then only be stopped.
class Scheduler {
public:
    /// Builds the kernels. Memory is taken as batches need it.
    Scheduler(WorkQueue& queue, const cl::Context& context, const opencl::Device& device, const Algorithm& algorithm,
              const Plan& plan);

    /// Moves every stream on and delivers finished batches, without waiting for the device.
    void advance();

    /// Starts a batch if a stream is free, its turn has come and the queue has one.
    void feed();

    /// Puts unfinished batches back on the queue, and waits for their last launches. False if the device hangs.
    [[nodiscard]] bool stop();

    [[nodiscard]] const Algorithm& algorithm() const { return algorithm_; }
    [[nodiscard]] bool idle() const;

    /// Whether every stream that has had a batch has passed an audit. One sound stream must not excuse another.
    [[nodiscard]] bool has_worked() const;

    /// How long the caller may sleep before the next advance().
    [[nodiscard]] Clock::duration patience() const;

    /// When the device counts as hung.
    [[nodiscard]] Clock::time_point deadline() const;

    [[nodiscard]] std::uint64_t memory_bytes() const;

private:
    struct Run {
        Batch batch;
        Verifier::Checks checks;
        Clock::time_point start;
        std::uint32_t hashes = 0;
    };

    struct Track {
        OpenclStream stream;
        std::optional<Run> run;
        std::optional<std::uint64_t> proven;  ///< Which build has passed an audit: cn/r's height, or else 0.
        bool used = false;
    };

    void advance(Track& track);
    void finish(Track& track, Run& run);
    [[nodiscard]] std::uint64_t build_of(const Job& job) const;

    WorkQueue& work_queue_;
    Algorithm algorithm_;
    bool compiles_heights_;
    std::list<Track> tracks_;
    const Track* latest_ = nullptr;
    double spacing_;  ///< The share of cn1 that the latest batch must have done before the next may start.
    Verifier verifier_;
    std::optional<Clock::duration> batch_time_;
};

}  // namespace cnocl
