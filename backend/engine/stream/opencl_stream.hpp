#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "backend/core/job.hpp"
#include "backend/engine/stream/batch.hpp"
#include "backend/engine/stream/buffers.hpp"
#include "backend/engine/stream/kernels.hpp"
#include "backend/engine/stream/progress_fence.hpp"
#include "backend/engine/stream/stages.hpp"
#include "support/clock.hpp"

namespace cnocl {

/// A command queue with its own scratchpads. It runs one batch at a time as a series of short launches, and never
/// waits for the device: its owner calls advance() now and then. Calls throw cl::Error or Error.
class OpenclStream {
public:
    /// Device time of launches.
    struct Times {
        PerPhase<double> seconds;
        double longest_launch_s = 0;
    };

    /// `among_others` says that the device has further streams.
    OpenclStream(std::shared_ptr<Kernels> kernels, const Settings& settings, bool among_others = false);

    /// Takes memory for this many hashes, if it has less.
    void reserve(std::uint32_t hashes);

    /// Starts a batch of at most the intensity. The stream must be idle.
    /// One launch will end exactly where the share `mark` of cn1 is done.
    void load(const Job& job, const Lot& lot, double mark = 1);

    /// Takes note of launches that have ended, and queues more, up to the end of phase `last`.
    void advance(Phase last = Phase::finalize);

    /// Launches nothing more of this batch.
    void abandon() { stage_ = stages_.size(); }

    /// After advance(): whether there is nothing left to wait for.
    [[nodiscard]] bool idle() const { return launches_.empty(); }

    /// When the running launch counts as a hang.
    [[nodiscard]] Clock::time_point deadline() const;

    /// What a finished batch reported, by rising slot. Throws Error (wrong_result) if a launch did no work.
    [[nodiscard]] std::vector<Result> read_results();

    /// For inspection, while the stream is idle.
    [[nodiscard]] State read_state(std::uint32_t slot);
    [[nodiscard]] Bytes read_scratchpad(std::uint32_t slot);

    /// Of the launches that have ended since the last call.
    [[nodiscard]] Times take_times() { return std::exchange(times_, {}); }

    /// The share of the batch's cn1 that has ended.
    [[nodiscard]] double mixed() const { return mixed_; }

    /// Whether cn/r's compiled program took part in the batch, and not just the interpreter.
    [[nodiscard]] bool used_built_height() const { return used_built_height_; }

    [[nodiscard]] const Settings& settings() const { return settings_; }
    [[nodiscard]] std::uint64_t memory_bytes() const { return buffers_ ? buffers_->bytes : 0; }

private:
    struct Launch {
        cl::Event event;
        LaunchSizer* pace;
        Phase phase;
        std::uint32_t steps;
        std::uint32_t steps_after;  ///< Of the whole batch.
        double mixed_after;
        double predicted_s;
    };

    [[nodiscard]] bool has_ended(const Launch& launch, double running_s) const;
    void reap();
    [[nodiscard]] bool wants_launch() const;
    void launch();

    std::shared_ptr<Kernels> kernels_;
    Settings settings_;
    cl::CommandQueue queue_;
    std::unique_ptr<ProgressFence> fence_;
    std::optional<Buffers> buffers_;
    std::vector<Stage> stages_;
    std::vector<cl::Kernel> stage_kernels_;

    // The batch.
    std::uint64_t height_ = 0;
    std::uint32_t hashes_ = 0;         ///< As asked for.
    std::uint32_t padded_hashes_ = 0;  ///< In whole work-groups.
    std::uint32_t mark_step_ = 0;
    std::uint32_t batch_id_ = 0;
    double mixed_ = 0;
    bool used_built_height_ = false;

    // Where the next launch begins.
    std::size_t stage_;
    std::uint32_t step_ = 0;
    std::uint32_t steps_launched_ = 0;

    std::deque<Launch> launches_;
    Clock::time_point running_since_;
    Times times_;
};

}  // namespace cnocl
