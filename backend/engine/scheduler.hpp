#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "backend/engine/engine_state.hpp"
#include "backend/engine/stream/stream.hpp"
#include "backend/engine/verifier.hpp"
#include "backend/plan/plan.hpp"

namespace cnocl {

/// Runs one plan's streams: feeds them from the work queue, has their results verified, and keeps them staggered, so
/// that one fills or folds while the others are in the main loop. It never waits for the device.
/// If a call throws, only stop(), has_stopped() and reset() may follow.
class Scheduler {
public:
    Scheduler(EngineState& engine, Driver& driver);

    /// Needs idle(). Builds the kernels that are new, and keeps the memory that still fits.
    void change_plan(const Algorithm& algorithm, const Plan& plan);

    /// Moves every stream on, and delivers the batches that are finished and verified.
    void advance();

    /// Only takes note of the launches that have ended, so that the device comes to rest. The batches stay.
    void hold();

    /// Starts a batch if a stream is free, its turn has come and the queue has one.
    void feed();

    /// Whether the last feed() had a stream to start, and the queue had nothing for it.
    [[nodiscard]] bool is_starved() const { return is_starved_; }

    /// Whether the last feed() had work that waits for the compiler.
    [[nodiscard]] bool is_building() const { return is_building_; }

    /// Puts unfinished batches back into the queue, and launches nothing more.
    void stop();

    /// After stop(): whether the last launches have ended.
    [[nodiscard]] bool has_stopped();

    /// After stop(), for streams that hang: puts them aside, since freeing what a hung launch uses would hang too.
    /// False if too many have been put aside already.
    [[nodiscard]] bool set_streams_aside();

    /// Frees those whose launches have ended at last. Returns whether none is left.
    bool free_streams_set_aside();

    /// After has_stopped() or set_streams_aside(): drops the streams, and with them the plan.
    void reset();

    [[nodiscard]] bool idle() const;

    /// Whether a launch has yet to end.
    [[nodiscard]] bool is_running() const;

    /// Whether every stream of the plan has finished a batch, and is trusted. One sound stream must not excuse another.
    [[nodiscard]] bool is_proven() const;

    void distrust() { verifier_.distrust(); }

    /// How long the caller may sleep before the next advance().
    [[nodiscard]] Clock::duration poll_interval() const;

    /// When the device counts as hung.
    [[nodiscard]] Clock::time_point deadline() const;

private:
    struct StreamState {
        [[nodiscard]] bool is_free() const { return !batch && stream->idle(); }

        std::unique_ptr<Stream> stream;
        std::optional<Settings> settings;  ///< Empty if the plan has no use for the stream.
        std::optional<Batch> batch;
        Clock::time_point started_at;
        std::optional<CodePath> path;  ///< Of its latest batch under this plan.
        bool had_blobs = false;        ///< In its latest batch.
        bool has_finished = false;     ///< A batch with these settings.
        bool runs_plainest = false;    ///< Its latest batch had the plainest kernel in place of `settings`.
        Clock::time_point filled_at;   ///< When a batch last had a use for a quarter of its memory.
    };

    void advance(StreamState& state);
    [[nodiscard]] Phase last_phase_now(const StreamState& state) const;
    void finish(StreamState& state);
    [[nodiscard]] std::optional<std::size_t> next_free_stream() const;
    [[nodiscard]] double spacing_after(const Batch& batch, const Settings& settings) const;
    [[nodiscard]] std::optional<Settings> plainest_if_ready(const Settings& usual);
    [[nodiscard]] std::uint64_t planned_bytes(const StreamState& state) const;
    void free_surplus_memory();
    [[nodiscard]] double hashes_under_way() const;
    void publish_state();

    EngineState& engine_;
    Driver& driver_;
    Verifier verifier_;
    Algorithm algorithm_;
    std::vector<StreamState> streams_;
    std::vector<std::vector<StreamState>> set_aside_;  ///< The streams of each hang.
    std::size_t planned_streams_ = 0;                  ///< The first of streams_.
    std::uint64_t planned_hashes_ = 0;                 ///< In all of those.
    std::optional<std::size_t> latest_;                ///< The stream that was last given a batch.
    std::optional<Clock::duration> batch_time_;
    Clock::time_point plan_changed_at_;
    double spacing_ = 0;  ///< The share of the latest batch's main loop after which the next batch may start.
    bool fill_beside_fold_ = false;  ///< The next batch is to fill while the latest one folds.
    bool verified_ = false;
    bool is_starved_ = false;
    bool is_building_ = false;
};

}  // namespace cnocl
