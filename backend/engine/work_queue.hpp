#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "backend/engine/stream/batch.hpp"
#include "support/clock.hpp"
#include "support/error.hpp"
#include "support/wakeup.hpp"

namespace cnocl {

/// Workers put ranges of nonces in, the device's thread takes them out as batches, and winners go back.
/// Thread-safe. Nothing here calls the driver, so a waiting worker can still notice that the driver hangs.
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
        endless,  ///< Its wait returns after longest_wait_while_down, and throws only for what waiting cannot cure.
    };

    /// XMRig shows no rate for the whole rig if one call takes 8 s, and counts every call as a full batch of hashes.
    static constexpr std::chrono::seconds longest_wait_while_down{7};

    /// What has come back for a worker since it last asked.
    struct Delivery {
        std::vector<Winner> winners;
        std::optional<Hash> hash;                          ///< Of a range that was posted without a target.
        std::vector<std::pair<std::size_t, Hash>> listed;  ///< Of blobs from a list, by their positions.
        std::size_t ranges_left = 0;                       ///< All ranges but this many of the latest are finished.
        bool may_lack_winners = false;  ///< A spot check failed, so unchecked hashes before it may have been wrong.
    };

    WorkQueue(std::string device_label, TimeSource now) : label_{std::move(device_label)}, now_{std::move(now)} {}

    // The workers' side.

    [[nodiscard]] WorkerId add_worker(Patience patience = Patience::bounded);
    void remove_worker(WorkerId id);

    /// Drops the worker's ranges and all that has come back for them.
    void set_job(WorkerId id, std::shared_ptr<const Job> job);

    /// Adds a range of the worker's job, unless it is empty. wait() must follow.
    void post(WorkerId id, Range range, std::optional<std::uint64_t> target, Wait wait,
              std::shared_ptr<const BlobList> blobs = nullptr);

    /// Whether wait() would return or throw at once.
    [[nodiscard]] bool may_return(WorkerId id);

    /// Throws Error if the worker's ranges were cancelled or given up, or if the device hangs.
    /// While the card is down, a patient worker's ranges are dropped whenever it has as many as may be in flight.
    void wait(WorkerId id);

    /// Drops the worker's ranges. If it is waiting for any, its wait() throws.
    void cancel(WorkerId id);

    [[nodiscard]] Delivery collect(WorkerId id);

    /// How many of the worker's nonces have been hashed, over all its jobs.
    [[nodiscard]] std::uint64_t finished(WorkerId id);

    // The device's side.

    /// The algorithm of the oldest range whose worker is waiting.
    [[nodiscard]] std::optional<Algorithm> due_algorithm();

    [[nodiscard]] bool has_ranges();

    /// How many nonces the algorithm's workers can keep in flight. Only those that are patient are bound to one size of
    /// range, which their host has chosen.
    [[nodiscard]] std::uint64_t most_in_flight(const Algorithm& algorithm);

    /// At most `capacity` nonces for a free stream, one of `streams`. If no worker has posted enough, those that wait
    /// for room return to fetch more.
    [[nodiscard]] std::optional<Batch> take(const Algorithm& algorithm, std::uint32_t capacity, std::size_t streams);

    /// Whether the batch's ranges are still wanted. The next three calls do nothing with a batch that is not.
    [[nodiscard]] bool is_wanted(const Batch& batch);

    void deliver(const Batch& batch, std::span<const Result> results);

    /// Returns the nonces of an unfinished batch to the queue.
    void put_back(const Batch& batch);

    void report_failed_spot_check(const Batch& batch);

    /// Gives up on the ranges of this algorithm, for all workers with at most this much patience.
    void fail(const Algorithm& algorithm, const Error& error, Patience up_to = Patience::endless);

    /// Says whether the card is kept from working, by a fault, its heat or its config.
    void set_down(bool down);

    // Watching over the device's thread.

    /// The device's thread will call this again by `deadline`; after that the device counts as hung.
    void expect_device_by(Clock::time_point deadline);

    /// Waiting workers call this four times a second. Returns whether the device counts as hung.
    bool check_for_hang();
    [[nodiscard]] bool is_hung();

    /// For when the device's thread has got free of what hung.
    void end_hang();

    [[nodiscard]] Error hang_error() const;

    /// Has the device's thread sleep until there is news, at most for `longest`. False once it should end.
    [[nodiscard]] bool sleep(Clock::duration longest);
    void wake_device() { wakeup_.notify(); }

    /// Tells the device's thread to end, and waits for device_ended(). False if it is stuck in the driver, or
    /// slow to end while the card is down.
    [[nodiscard]] bool close();
    void device_ended();

private:
    struct Client {
        [[nodiscard]] bool runs(const Algorithm& algorithm) const { return job && job->algorithm == algorithm; }
        [[nodiscard]] bool has_enough() const;
        [[nodiscard]] bool is_older_than(const Client* other) const;
        [[nodiscard]] std::uint64_t pending_nonces() const;
        [[nodiscard]] Batch cut(std::uint64_t count);
        void drop_ranges();

        Patience patience = Patience::bounded;
        std::shared_ptr<const Job> job;
        std::deque<Batch::Part> pending;                    ///< Not yet on the device, oldest first.
        std::map<std::uint64_t, std::uint64_t> unfinished;  ///< Nonces left, by range id, from the oldest with any.
        std::uint64_t range_size = 0;                       ///< Of the latest range.
        std::uint64_t finished = 0;
        Delivery delivery;
        std::optional<Error> error;  ///< For the worker's present or next wait.
        std::optional<Wait> waiting;
        Clock::time_point waiting_since;
        bool more_wanted = false;  ///< A stream is free, and `pending` would not fill it.
    };

    [[nodiscard]] Client* owner_of(const Batch& batch);
    [[nodiscard]] bool may_return(const Client& client) const;

    /// Returns with the lock held, once `done()`.
    template <typename Done>
    [[nodiscard]] std::unique_lock<std::mutex> wait_watching(const Done& done);

    const std::string label_;
    const TimeSource now_;
    os::Wakeup wakeup_;
    std::mutex mutex_;
    std::condition_variable for_workers_;
    std::map<WorkerId, Client> clients_;
    std::uint64_t last_id_ = 0;  ///< Of workers and ranges. Ids rise with time.
    Clock::time_point deadline_ = Clock::time_point::max();
    std::optional<Clock::time_point> overdue_since_;
    bool hung_ = false;
    bool down_ = false;
    bool closed_ = false;
    bool ended_ = false;
};

}  // namespace cnocl
