#include "backend/api/worker_handle.hpp"

#include <fmt/core.h>

#include "backend/api/boundary.hpp"
#include "backend/engine/stream/errors.hpp"
#include "backend/engine/stream/feature_test.hpp"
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

WorkerHandle::WorkerHandle(const DeviceChoice& choice, Recheck recheck, Autotune autotune)
    : card_{open_cards(choice, autotune, 1).front()}, recheck_{recheck} {}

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
    check_hashable(job());
    Hash result{};
    run_cancellable([&] { result = worker_.hash(); });
    return result;
}

void WorkerHandle::scan(Range range, std::uint64_t target, const Worker::OnWinner& on_winner) {
    check_scannable(job());
    check_range(range);
    const auto next_range = [&](std::uint64_t most) {
        stop_if_cancelled();
        return range.take_front(most);
    };
    run_cancellable([&] {
        worker_.scan(next_range, target, [&](const Winner& winner) {
            stop_if_cancelled();
            on_winner(winner);
        });
    });
}

void WorkerHandle::hash_shares(std::size_t count, const std::function<Share(std::size_t)>& share_at,
                               const std::function<void(const Share&, const Hash&)>& on_hash) {
    // Shares that wait for the CPU must not leave the card without work.
    constexpr std::size_t most_with_cpu = 65536;
    std::deque<Doubt> to_do;
    if (count > 0) to_do.push_back({0, count - 1});
    try {
        run_cancellable([&] {
            for (; !to_do.empty() || shares_.size() > 0; stop_if_cancelled()) {
                while (!to_do.empty() && shares_.size() < shares_.capacity() + most_with_cpu) {
                    Share share = share_at(to_do.front().first);
                    share.is_checked = recheck_ == Recheck::on;
                    shares_.add(std::move(share));
                    if (to_do.front().first++ == to_do.front().last) to_do.pop_front();
                }
                const auto [answers, doubts] = shares_.poll();
                for (const auto& [share, hash, error] : answers) {
                    stop_if_cancelled();
                    if (error) throw Error{*error};
                    on_hash(share, hash);
                }
                to_do.insert(to_do.end(), doubts.begin(), doubts.end());
                if (answers.empty()) shares_.wait();
            }
        });
    } catch (...) {
        shares_.clear();
        throw;
    }
    shares_.clear();
}

void WorkerHandle::run_cancellable(const std::function<void()>& call) {
    try {
        stop_if_cancelled();
        call();
        stop_if_cancelled();
    } catch (const Error& error) {
        const std::scoped_lock lock{mutex_};
        if (error.status() == Status::cancelled) cancel_requested_ = false;
        throw;
    }
}

void WorkerHandle::request_cancel() {
    const std::scoped_lock lock{mutex_};
    cancel_requested_ = true;
    worker_.cancel();
}

void WorkerHandle::cancel() {
    const std::scoped_lock lock{mutex_};
    if (!busy_) return;
    cancelled_ = true;
    worker_.cancel();
}

void WorkerHandle::stop_if_cancelled() {
    const std::scoped_lock lock{mutex_};
    if (cancelled_ || cancel_requested_) throw Error{Status::cancelled, "the call was cancelled"};
}

Phases& WorkerHandle::start_batch(Range range) {
    batch_.reset();
    check_scannable(job());
    check_range(range);
    const SharedPlan plan = worker_.engine().plan(job().algorithm);
    Settings settings = plan->streams.front().settings;
    if (range.count == 0 || range.count > settings.intensity) {
        throw Error{Status::bad_input, fmt::format("a batch of {} holds 1 to {} hashes on this device, not {}",
                                                   job().algorithm.name, settings.intensity, range.count)};
    }
    settings = sized_for(static_cast<std::uint32_t>(range.count), settings);
    settings.regenerate = false;  // The caller may want to read all of a scratchpad.
    settings = translating_errors([&] {
        return without_failing_features(cl::Context{card_.device.handle}, card_.device, job().algorithm, settings);
    });
    batch_.emplace(card_.device, job().algorithm, settings, SelfTest::off, plan->limits).load(job(), range);
    return *batch_;
}

Phases& WorkerHandle::batch() {
    if (!batch_) throw Error{Status::bad_input, "the worker has no batch; call cnocl_cn0 first"};
    return *batch_;
}

}  // namespace cnocl::api
