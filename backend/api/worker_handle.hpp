#pragma once

#include <mutex>
#include <optional>

#include "backend/engine/worker.hpp"
#include "backend/measure/phases.hpp"
#include "backend/mining/open_card.hpp"
#include "backend/shares/share_pool.hpp"

namespace cnocl::api {

/// What a cnocl_worker stands for. All calls but the cancellations, worker() and shares() need a BusyGuard.
class WorkerHandle {
public:
    /// Marks the handle as being inside a call. Throws Busy if it is inside another.
    class BusyGuard {
    public:
        explicit BusyGuard(WorkerHandle& handle);
        ~BusyGuard();
        BusyGuard(const BusyGuard&) = delete;
        BusyGuard& operator=(const BusyGuard&) = delete;

    private:
        WorkerHandle& handle_;
    };

    WorkerHandle(const DeviceChoice& choice, Recheck recheck, Autotune autotune);

    void clear_job();
    void set_job(const Job& job);
    [[nodiscard]] const Job& job() const;

    [[nodiscard]] Hash hash();
    void scan(Range range, std::uint64_t target, const Worker::OnWinner& on_winner);

    /// Asks for `count` shares, whose ids are their positions, as the card has room for them. Reports each hash as it
    /// is settled, and again if it has fallen into doubt and been done anew.
    void hash_shares(std::size_t count, const std::function<Share(std::size_t)>& share_at,
                     const std::function<void(const Share&, const Hash&)>& on_hash);

    /// Only a call that is under way.
    void cancel();

    /// That, or else the next one.
    void request_cancel();

    /// Loads a new batch for the phase calls.
    Phases& start_batch(Range range);
    [[nodiscard]] Phases& batch();

    [[nodiscard]] const Worker& worker() const { return worker_; }
    [[nodiscard]] const SharePool& shares() const { return shares_; }

private:
    void stop_if_cancelled();
    void run_cancellable(const std::function<void()>& call);

    OpenCard card_;
    Recheck recheck_;
    Worker worker_{card_.engine, recheck_};
    SharePool shares_{{card_.engine->state().get()}, 0};
    std::optional<Job> job_;
    std::optional<Phases> batch_;

    /// Makes a cancellation one step, so that ranges are never dropped from a call that does not learn of it.
    std::mutex mutex_;
    bool busy_ = false;
    bool cancelled_ = false;
    bool cancel_requested_ = false;  ///< Until a call has ended as cancelled.
};

}  // namespace cnocl::api
