#pragma once

#include <cstdint>
#include <mutex>

#include "backend/core/phase.hpp"
#include "backend/engine/plan_table.hpp"
#include "support/clock.hpp"

namespace cnocl {

/// One device's totals since its engine was made, and what it is working on.
struct Statistics {
    std::uint64_t hashes = 0;         ///< Finished, checked and handed on.
    std::uint64_t batches = 0;        ///< That those hashes came in.
    Clock::time_point last_batch_at;  ///< When the latest of those was handed on.
    double hashes_under_way = 0;      ///< What the other streams' unfinished work was worth at that moment.
    double hashes_dropped = 0;        ///< What the work was worth that new jobs have made useless.
    std::uint64_t checks = 0;         ///< Hashes compared with the reference or with a known answer.
    std::uint64_t errors = 0;         ///< Wrong results, failed driver calls and hangs.
    std::uint64_t wrong_results = 0;  ///< Of those errors: wrong hashes, and launches that did no work.
    std::uint64_t heat_pauses = 0;
    PerPhase<double> seconds;  ///< Device time of launches. Streams overlap, so it exceeds wall time.
    double longest_launch_s = 0;

    /// Rises with each wrong hash that casts doubt on results that were handed on. Every worker watches it.
    std::uint64_t doubts = 0;

    /// Rises with all that keeps the device from its steady rate: a new job or plan, a rest, a fault, a lack of work.
    std::uint64_t interruptions = 0;

    Algorithm algorithm;             ///< The one last worked on; nameless at first.
    SharedPlan plan;                 ///< That the streams were last set up for.
    bool on_trial = false;           ///< That plan is one from try_plan().
    bool is_lowered = false;         ///< That plan is one that recovery has made.
    bool had_blobs = false;          ///< The latest batch was of blobs, whose rate is the callers' and not the card's.
    bool verified = false;           ///< Every stream at work runs its final kernels, and they passed their self-test.
    std::uint64_t memory_bytes = 0;  ///< Allocated now.

    /// That and the free memory, where the driver reports it; otherwise 0.
    std::uint64_t available_bytes = 0;

    /// The finished hashes, and what the unfinished work was worth when the latest batch was handed on.
    [[nodiscard]] double work_done() const { return static_cast<double>(hashes) + hashes_under_way; }

    /// Failed driver calls and hangs.
    [[nodiscard]] std::uint64_t driver_errors() const { return errors - wrong_results; }
};

/// Statistics that any thread may read or change.
class SharedStatistics {
public:
    [[nodiscard]] Statistics get() const {
        const std::scoped_lock lock{mutex_};
        return statistics_;
    }

    template <typename Change>
    void update(const Change& change) {
        const std::scoped_lock lock{mutex_};
        change(statistics_);
    }

    /// Adds one to a counter.
    void count(std::uint64_t Statistics::*counter) {
        update([&](Statistics& totals) { ++(totals.*counter); });
    }

private:
    mutable std::mutex mutex_;
    Statistics statistics_;
};

}  // namespace cnocl
