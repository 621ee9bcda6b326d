#pragma once

#include <array>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string_view>

#include "backend/core/phase.hpp"
#include "backend/engine/plan_table.hpp"
#include "support/clock.hpp"
#include "support/error.hpp"

namespace cnocl {

enum class CardState { starting, tuning, mining, idle, cooling, recovering, lost };

inline constexpr std::array<std::string_view, 7> card_state_names{"starting", "tuning",     "mining", "idle",
                                                                  "cooling",  "recovering", "lost"};

[[nodiscard]] constexpr std::string_view name(CardState state) {
    return card_state_names.at(static_cast<std::size_t>(state));
}

/// What went wrong with a tuner's candidate.
struct TrialFault {
    std::uint32_t trial = 0;
    Error error;
};

/// One device's totals since its engine was made, and what it is doing now.
struct Statistics {
    std::uint64_t hashes = 0;         ///< Finished, checked and handed on.
    std::uint64_t batches = 0;        ///< That those hashes came in.
    Clock::time_point last_batch_at;  ///< When the latest of those was handed on.
    double hashes_under_way = 0;      ///< What the other streams' unfinished work was worth at that moment.
    double hashes_under_way_now = 0;  ///< The same at present, for all streams.
    std::uint64_t checks = 0;         ///< Hashes compared with the reference or with a known answer.
    std::uint64_t errors = 0;         ///< Wrong results, failed driver calls and hangs.
    std::uint64_t wrong_results = 0;  ///< Of those errors: wrong hashes, and launches that did no work.
    PerPhase<double> seconds;         ///< Device time of launches. Streams overlap, so it exceeds wall time.
    double longest_launch_s = 0;

    /// Rises with all that keeps the device from its steady rate: a new job or plan, a rest, a fault, a lack of work.
    std::uint64_t interruptions = 0;

    CardState state = CardState::starting;
    Algorithm algorithm;             ///< The one last worked on; nameless at first.
    SharedPlan plan;                 ///< That the streams were last set up for.
    std::uint64_t memory_bytes = 0;  ///< Allocated now.
    bool verified = false;           ///< Every stream at work runs its final kernels, and they passed their self-test.
    std::optional<TrialFault> trial_fault;

    /// The finished hashes, and what the unfinished work was worth when the latest batch was handed on.
    [[nodiscard]] double work_done() const { return static_cast<double>(hashes) + hashes_under_way; }

    /// The finished hashes, and what the unfinished work is worth at present.
    [[nodiscard]] double work_done_now() const { return static_cast<double>(hashes) + hashes_under_way_now; }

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

private:
    mutable std::mutex mutex_;
    Statistics statistics_;
};

}  // namespace cnocl
