#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "backend/core/job.hpp"
#include "backend/engine/engine.hpp"

namespace cnocl {

struct Order;

/// One caller's job and nonce ranges on an engine. One thread at a time may use it; any thread may call cancel().
/// The blocking calls throw Error if the device has failed for good or cannot run the job; ranges are then dropped.
class Worker {
public:
    /// submit() returns only when every unfinished range is among the latest `most_ranges - 1`.
    static constexpr std::size_t most_ranges = 8;

    explicit Worker(std::shared_ptr<Engine> engine);
    ~Worker();
    Worker(const Worker&) = delete;
    Worker& operator=(const Worker&) = delete;

    /// Drops all ranges and winners, and starts on a new job. Throws as check_hashable does.
    void set_job(const Job& job);

    /// Hands over a range, and returns when the device could use more. Its winners arrive during later calls.
    void submit(Range range, std::uint64_t target);

    /// Returns when all ranges are finished.
    void drain();

    /// submit() and drain() in one, for a range that no other follows.
    void scan(Range range, std::uint64_t target);

    /// The winners that have arrived since the last call.
    [[nodiscard]] std::vector<Winner> take_winners();

    /// The same, each rechecked. A wrong one is corrected or dropped.
    [[nodiscard]] std::vector<Winner> take_confirmed_winners();

    /// The reference's hash of the job. If the device's differs, that is logged and counted among its errors.
    [[nodiscard]] Hash recheck(const Job& job, const Hash& hash);

    /// The hash of the job's blob as it is.
    [[nodiscard]] Hash hash();

    /// Drops all ranges. A blocking call that is under way throws Error (cancelled).
    void cancel();

    /// Nonces finished and checked since the worker was made. Thread-safe.
    [[nodiscard]] std::uint64_t finished() const;

private:
    std::shared_ptr<Engine> engine_;
    std::shared_ptr<Order> order_;
};

}  // namespace cnocl
