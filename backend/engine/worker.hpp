#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "backend/core/job.hpp"
#include "backend/engine/engine.hpp"

namespace cnocl {

/// Whether scan() and hash() have the CPU reference confirm each result before they hand it on.
enum class Recheck { on, off };

/// One caller's job and nonce ranges on an engine. One thread at a time may use it; any thread may call cancel().
/// The blocking calls throw Error if the device has failed for good or cannot run the job; ranges are then dropped.
class Worker {
public:
    /// Gives the next range, of at most `most` nonces. An empty one ends the scan.
    using NextRange = std::function<Range(std::uint64_t most)>;
    using OnWinner = std::function<void(const Winner&)>;

    explicit Worker(std::shared_ptr<Engine> engine, Recheck recheck = Recheck::off,
                    WorkQueue::Patience patience = WorkQueue::Patience::bounded);
    ~Worker();
    Worker(const Worker&) = delete;
    Worker& operator=(const Worker&) = delete;

    [[nodiscard]] Engine& engine() const { return *engine_; }

    /// Drops all ranges and winners, and starts on a new job. Throws as check_hashable does.
    void set_job(const Job& job);

    /// How many nonces a range should have, by the job's plan.
    [[nodiscard]] std::uint64_t range_size() const;

    /// Hands over a range, and returns when the device could use more. Returns the winners that have arrived, of
    /// earlier ranges too. None is rechecked.
    std::vector<Winner> submit(Range range, std::uint64_t target);

    /// Hashes every range and reports each winner as it arrives. A winner that fails its recheck is withheld. After
    /// any wrong hash on the card, whoever found it, winners may be missing, so the scan ends by throwing Error
    /// (wrong_result).
    void scan(const NextRange& next_range, std::uint64_t target, const OnWinner& on_winner);

    /// The hash of the job's blob as it is. Throws Error (wrong_result) if it fails its recheck.
    [[nodiscard]] Hash hash();

    /// During a scan: all ranges but this many of the latest are finished, and their winners reported.
    [[nodiscard]] std::size_t ranges_left() const { return ranges_left_; }

    /// Drops all ranges. A call that is waiting for the device throws Error (cancelled).
    void cancel() { queue_.cancel(id_); }

    /// Since the worker was made: nonces finished, and results that failed their recheck. Thread-safe.
    [[nodiscard]] std::uint64_t finished() const { return queue_.finished(id_); }
    [[nodiscard]] std::uint32_t refuted() const { return refuted_; }

private:
    [[nodiscard]] const Job& job() const;
    [[nodiscard]] WorkQueue::Delivery run(Range range, std::optional<std::uint64_t> target, WorkQueue::Wait wait);
    [[nodiscard]] bool passes_recheck(const Job& job, const Hash& hash);

    std::shared_ptr<Engine> engine_;
    Recheck recheck_;
    WorkQueue& queue_;
    WorkQueue::WorkerId id_;
    std::shared_ptr<const Job> job_;
    std::size_t ranges_left_ = 0;
    std::atomic<std::uint32_t> refuted_ = 0;
};

}  // namespace cnocl
