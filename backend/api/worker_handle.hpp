#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "backend/engine/phases.hpp"
#include "backend/engine/worker.hpp"

namespace cnocl::api {

/// What a cnocl_worker stands for. All calls but cancel() and the figures need a BusyGuard.
class WorkerHandle {
public:
    /// The right to use a handle. Throws Busy if another call has it.
    class BusyGuard {
    public:
        explicit BusyGuard(WorkerHandle& handle);
        ~BusyGuard();
        BusyGuard(const BusyGuard&) = delete;
        BusyGuard& operator=(const BusyGuard&) = delete;

    private:
        WorkerHandle& handle_;
    };

    WorkerHandle(const DeviceChoice& choice, bool checked);

    void clear_job();
    void set_job(const Job& job);
    [[nodiscard]] const Job& job() const;

    [[nodiscard]] Hash hash();
    void scan(Range range, std::uint64_t target, const std::function<void(const Winner&)>& on_winner);
    void cancel();

    /// Loads a new batch for the phase calls.
    Phases& start_batch(Range range);
    [[nodiscard]] Phases& batch();

    [[nodiscard]] Statistics statistics() const { return engine_->statistics(); }
    [[nodiscard]] std::uint64_t finished() const { return worker_.finished(); }
    [[nodiscard]] std::uint32_t refuted() const { return refuted_; }

private:
    [[nodiscard]] Settings stream_settings() const;
    [[nodiscard]] bool confirmed(const Job& job, const Hash& hash);
    [[noreturn]] void fail_as_wrong() const;
    void stop_if_cancelled();
    void deliver(const std::function<void(const Winner&)>& on_winner);

    Card card_;
    bool checked_;
    std::shared_ptr<Engine> engine_;
    Worker worker_;
    std::optional<Job> job_;
    std::optional<Phases> batch_;
    std::atomic<std::uint32_t> refuted_ = 0;

    /// Makes a cancellation one step, so that ranges are never dropped from a call that does not learn of it.
    std::mutex mutex_;
    bool busy_ = false;
    bool cancelled_ = false;
};

}  // namespace cnocl::api
