#include "backend/api/worker_handle.hpp"

#include <fmt/core.h>

#include "backend/api/boundary.hpp"
#include "backend/engine/shared_engine.hpp"
#include "backend/engine/stream/stages.hpp"
#include "support/error.hpp"

namespace cnocl::api {

WorkerHandle::BusyGuard::BusyGuard(WorkerHandle& handle) : handle_{handle} {
    const std::scoped_lock lock{handle_.mutex_};
    if (handle_.busy_) throw Busy{"the worker is inside another call; wait for it, or open a worker for each thread"};
    handle_.busy_ = true;
    handle_.cancelled_ = false;
}

WorkerHandle::BusyGuard::~BusyGuard() {
    const std::scoped_lock lock{handle_.mutex_};
    handle_.busy_ = false;
}

WorkerHandle::WorkerHandle(const DeviceChoice& choice, bool checked)
    : card_{choose_cards(choice).front()},
      checked_{checked},
      engine_{shared_engine(card_, choice.config)},
      worker_{engine_} {}

void WorkerHandle::clear_job() {
    job_.reset();
    batch_.reset();
}

void WorkerHandle::set_job(const Job& job) {
    worker_.set_job(job);
    job_ = job;
}

const Job& WorkerHandle::job() const {
    if (!job_) throw Error{Status::bad_input, "the worker has no job; call cnocl_set_job first"};
    return *job_;
}

Hash WorkerHandle::hash() {
    const Job& current = job();
    const Hash result = worker_.hash();
    stop_if_cancelled();
    if (!confirmed(current, result)) fail_as_wrong();
    return result;
}

void WorkerHandle::scan(Range range, std::uint64_t target, const std::function<void(const Winner&)>& on_winner) {
    check_scannable(job());
    check_range(range);
    const std::uint32_t refuted_before = refuted_;
    // In pieces, so that winners reach the caller as they are found and never pile up.
    const std::uint32_t piece = stream_settings().intensity;
    try {
        for (; range.count > piece; range = {range.first + piece, range.count - piece}) {
            worker_.submit({range.first, piece}, target);
            deliver(on_winner);
        }
        if (range.count > 0) worker_.scan(range, target);
        deliver(on_winner);
    } catch (...) {
        worker_.set_job(job());  // What is left of this scan must not turn up in the next.
        throw;
    }
    if (refuted_ != refuted_before) fail_as_wrong();
}

void WorkerHandle::deliver(const std::function<void(const Winner&)>& on_winner) {
    for (const Winner& winner : worker_.take_winners()) {
        stop_if_cancelled();
        if (confirmed(job().with_nonce(winner.nonce), winner.hash)) on_winner(winner);
    }
    stop_if_cancelled();
}

void WorkerHandle::cancel() {
    const std::scoped_lock lock{mutex_};
    if (!busy_) return;
    cancelled_ = true;
    worker_.cancel();
}

void WorkerHandle::stop_if_cancelled() {
    const std::scoped_lock lock{mutex_};
    if (cancelled_) throw Error{Status::cancelled, "the call was cancelled"};
}

bool WorkerHandle::confirmed(const Job& job, const Hash& hash) {
    if (!checked_ || worker_.recheck(job, hash) == hash) return true;
    ++refuted_;
    return false;
}

void WorkerHandle::fail_as_wrong() const {
    throw Error{Status::wrong_result,
                fmt::format("{} computed a wrong hash; lower its clocks or change its driver, and run cnocl check",
                            label(card_.device.description))};
}

Settings WorkerHandle::stream_settings() const {
    const Plan plan = card_.planner(job().algorithm);
    if (plan.streams.empty()) throw Error{Status::bad_input, plan.summary};
    return plan.streams.front().settings;
}

Phases& WorkerHandle::start_batch(Range range) {
    batch_.reset();
    check_scannable(job());
    check_range(range);
    Settings settings = stream_settings();
    if (range.count == 0 || range.count > settings.intensity) {
        throw Error{Status::bad_input, fmt::format("a batch of {} holds 1 to {} hashes on this device, not {}",
                                                   job().algorithm.name, settings.intensity, range.count)};
    }
    settings.intensity = round_up(static_cast<std::uint32_t>(range.count), settings.worksize);
    settings.regenerate = false;  // The caller may want to read all of a scratchpad.
    batch_.emplace(card_.device, job().algorithm, settings).load(job(), range);
    return *batch_;
}

Phases& WorkerHandle::batch() {
    if (!batch_) throw Error{Status::bad_input, "the worker has no batch; call cnocl_cn0 first"};
    return *batch_;
}

}  // namespace cnocl::api
