#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "backend/engine/card_state.hpp"
#include "backend/engine/stream/batch.hpp"
#include "support/clock.hpp"
#include "support/error.hpp"
#include "support/wakeup.hpp"

namespace cnocl {

/// Workers put ranges of nonces in, the device's thread takes them out as batches, and winners go back. Thread-safe.
class WorkQueue {
public:
    using WorkerId = std::uint64_t;

    /// What a worker waits for after posting.
    enum class Wait {
        for_room,     ///< Until the device could use another range.
        for_results,  ///< Until all its ranges are finished.
    };

    /// What a worker does about a card that is down.
    enum class Patience {
        bounded,  ///< Its wait throws once the card has stayed down for a while.
        endless,  ///< A miner's. Its wait returns after longest_idle_wait, and throws only for what waiting cannot
                  ///< cure.
    };

    /// How long a miner's call takes while the card is down, compiles or hangs. XMRig counts every call as a full batch
    /// of hashes, so it should be long. But XMRig cannot stop before the call returns.
    static constexpr std::chrono::milliseconds longest_idle_wait{3500};

    /// Once no worker has waited for this long, the card's memory is freed.
    static constexpr std::chrono::seconds longest_pause{60};

    /// A worker has at most this many ranges in flight, unless it takes more of them to fill the device's streams.
    static constexpr std::uint64_t usual_ranges_in_flight = 8;

    /// The hash of one blob of a list.
    struct Listed {
        std::size_t position = 0;
        std::uint64_t batch = 0;  ///< The number of the batch that it came from. Later batches have higher numbers.
        Hash hash{};
    };

    /// What has come back for a worker since it last asked.
    struct Delivery {
        std::vector<Winner> winners;
        std::optional<Hash> hash;  ///< Of a range that was posted without a target.
        std::vector<Listed> listed;
        std::size_t ranges_left = 0;  ///< All ranges but this many of the latest are finished.
    };

    /// `device` is woken whenever there is something new to take.
    WorkQueue(const CardStateMachine& card, os::Wakeup& device, TimeSource now)
        : card_{card}, device_{device}, now_{std::move(now)} {}

    // The workers' side.

    [[nodiscard]] WorkerId add_worker(Patience patience = Patience::bounded);
    void remove_worker(WorkerId id);

    /// Drops the worker's ranges and all that has come back for them.
    void set_job(WorkerId id, std::shared_ptr<const Job> job);

    /// Adds a range of the worker's job, unless it is empty. collect() must follow.
    void post(WorkerId id, Range range, std::optional<std::uint64_t> target, Wait wait,
              std::shared_ptr<const BlobList> list = nullptr);

    /// Nothing if the worker's wait is not over within `longest`. Throws Error if its ranges were cancelled or given
    /// up. While the card is down, a patient worker's ranges are dropped about once a minute.
    [[nodiscard]] std::optional<Delivery> collect(WorkerId id, Clock::duration longest);

    /// Drops the worker's ranges. If it is waiting for any, its collect() throws.
    void cancel(WorkerId id);

    /// How many of the worker's nonces have been hashed, over all its jobs.
    [[nodiscard]] std::uint64_t finished(WorkerId id);

    /// When a miner removed its last worker, unless there are workers again.
    [[nodiscard]] std::optional<Clock::time_point> released_at();

    // The device's side.

    /// False once the card has been released, or its workers have paused for long.
    [[nodiscard]] bool is_in_use();

    /// The card has ended a launch, or rests on purpose. Without that, a miner's call does not wait for it for long.
    void note_progress();

    /// When a worker last added a range.
    [[nodiscard]] Clock::time_point posted_at();

    /// The algorithm of the oldest range whose worker is waiting, apart from those that `is_paused`.
    [[nodiscard]] std::optional<Algorithm> due_algorithm(const std::function<bool(const Algorithm&)>& is_paused =
                                                             [](const Algorithm&) { return false; });

    [[nodiscard]] bool has_ranges();

    /// Whether this algorithm has no unfinished nonces, and fewer than so many unfinished blobs.
    [[nodiscard]] bool has_only_blobs(const Algorithm& algorithm, std::uint64_t fewer_than);

    /// Whether blobs of this algorithm wait for the plainest kernel.
    [[nodiscard]] bool needs_plainest(const Algorithm& algorithm);

    /// At most `capacity` nonces for a free stream, where all streams together hold `total`. If no worker has posted
    /// enough, those that wait for room return to fetch more. The lists of all workers with the same job share batches.
    /// The stream holds `plainest_capacity` blobs for the plainest kernel, which is 0 until that kernel is built.
    [[nodiscard]] std::optional<Batch> take(const Algorithm& algorithm, std::uint32_t capacity, std::uint64_t total,
                                            std::uint32_t plainest_capacity = 0);

    /// Whether any of the batch's ranges is still wanted. The next two calls pass over those that are not.
    [[nodiscard]] bool is_wanted(const Batch& batch);

    void deliver(const Batch& batch, std::span<const Result> results);

    /// Returns the nonces of an unfinished batch to the queue.
    void put_back(const Batch& batch);

    /// Gives up on the ranges of this algorithm, or of all, for all workers with at most this much patience.
    void fail(const std::optional<Algorithm>& algorithm, const Error& error, Patience up_to = Patience::endless);

private:
    struct Client {
        [[nodiscard]] bool runs(const Algorithm& algorithm) const { return job && job->algorithm == algorithm; }
        [[nodiscard]] bool is_older_than(const Client* other) const;
        void cut(std::uint64_t count, Batch& batch);
        void drop_ranges();

        Patience patience = Patience::bounded;
        std::shared_ptr<const Job> job;
        std::deque<Batch::Part> pending;                    ///< Not yet on the device, oldest first.
        std::uint64_t pending_nonces = 0;                   ///< In those parts.
        std::uint64_t wanted_nonces = 0;                    ///< By a free stream, which `pending` could not fill.
        std::map<std::uint64_t, std::uint64_t> unfinished;  ///< Nonces left, by range id, from the oldest with any.
        std::uint64_t range_size = 1;                       ///< Of the latest range.
        bool has_list = false;                              ///< Its ranges count blobs.
        Method method;
        std::uint64_t finished = 0;
        Delivery delivery;
        std::optional<Error> error;  ///< For the worker's present or next wait.
        std::optional<Wait> waiting;
        Clock::time_point waiting_since;
        std::uint64_t finished_before_wait = 0;
        std::uint64_t calls_while_down = 0;  ///< In a row.
    };

    [[nodiscard]] Batch cut_batch(Client& first, std::uint32_t capacity);
    [[nodiscard]] Client* owner_of(const Batch::Part& part);
    [[nodiscard]] bool is_full(const Client& client) const;
    [[nodiscard]] bool may_return(const Client& client) const;

    const CardStateMachine& card_;
    os::Wakeup& device_;
    const TimeSource now_;
    std::mutex mutex_;
    std::condition_variable for_workers_;
    std::map<WorkerId, Client> clients_;
    std::uint64_t last_id_ = 0;   ///< Of workers, ranges and batches. Ids rise with time.
    std::uint64_t capacity_ = 0;  ///< These two as take() was last told.
    std::uint64_t total_ = 0;
    Clock::time_point posted_at_;
    Clock::time_point progress_at_;
    Clock::time_point waited_at_;  ///< When a wait last ended.
    std::optional<Clock::time_point> released_at_;
};

}  // namespace cnocl
