#pragma once

#include <cstdint>
#include <mutex>

#include "backend/core/phase.hpp"
#include "support/clock.hpp"

namespace cnocl {

/// One device's totals since its engine was made.
struct Statistics {
    std::uint64_t hashes = 0;         ///< Finished, checked and handed on.
    std::uint64_t batches = 0;        ///< That those hashes came in.
    Clock::time_point last_batch_at;  ///< When the latest of those was handed on.
    std::uint64_t checks = 0;         ///< Hashes compared with the reference or with a known answer.
    std::uint64_t errors = 0;         ///< Wrong results, failed driver calls and hangs.
    std::uint64_t wrong_results = 0;  ///< Of those errors: wrong hashes, and launches that did no work.
    PerPhase<double> seconds;         ///< Device time of launches. Streams overlap, so it exceeds wall time.
    double longest_launch_s = 0;
    std::uint64_t memory_bytes = 0;  ///< Allocated now.
    bool verified = false;           ///< Every stream at work runs its final kernels, and they passed their self-test.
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
