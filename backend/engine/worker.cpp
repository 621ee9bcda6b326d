#include "backend/engine/worker.hpp"

#include <fmt/core.h>

#include <utility>

#include "backend/plan/host_batch.hpp"
#include "backend/reference/hash.hpp"
#include "support/log.hpp"

namespace cnocl {

Worker::Worker(std::shared_ptr<Engine> engine, Recheck recheck)
    : engine_{std::move(engine)}, recheck_{recheck}, queue_{engine_->state_->queue}, id_{queue_.add_worker()} {}

Worker::~Worker() {
    queue_.remove_worker(id_);
}

void Worker::set_job(const Job& job) {
    check_hashable(job);
    job_ = std::make_shared<const Job>(job);
    queue_.set_job(id_, job_);
}

const Job& Worker::job() const {
    if (!job_) throw Error{Status::bad_input, "there is no job; set one first"};
    return *job_;
}

std::uint64_t Worker::range_size() const {
    return cnocl::range_size(*engine_->plan(job().algorithm));
}

WorkQueue::Delivery Worker::run(Range range, std::optional<std::uint64_t> target, WorkQueue::Wait wait) {
    check_range(range);
    queue_.post(id_, range, target, wait);
    queue_.wait(id_);
    return queue_.collect(id_);
}

std::vector<Winner> Worker::submit(Range range, std::uint64_t target) {
    check_scannable(job());
    return run(range, target, WorkQueue::Wait::for_room).winners;
}

void Worker::scan(const NextRange& next_range, std::uint64_t target, const OnWinner& on_winner) {
    check_scannable(job());
    bool whole = true;
    try {
        for (bool more = true; more;) {
            const Range range = next_range(range_size());
            more = range.count > 0;
            const auto delivery = run(range, target, more ? WorkQueue::Wait::for_room : WorkQueue::Wait::for_results);
            if (delivery.may_lack_winners) whole = false;
            for (const Winner& winner : delivery.winners) {
                const bool right = passes_recheck(job_->with_nonce(winner.nonce), winner.hash);
                if (right) on_winner(winner);
                whole = whole && right;
            }
        }
    } catch (...) {
        queue_.set_job(id_, job_);  // What is left of this scan must not turn up in the next.
        throw;
    }
    if (!whole) throw wrong_hash_error();
}

Hash Worker::hash() {
    const std::optional<Hash> hash = run({job().nonce(), 1}, std::nullopt, WorkQueue::Wait::for_results).hash;
    if (!passes_recheck(*job_, hash.value())) throw wrong_hash_error();
    return *hash;
}

bool Worker::passes_recheck(const Job& job, const Hash& hash) {
    if (recheck_ == Recheck::off) return true;
    const bool right = reference::hash(job) == hash;
    EngineState& state = *engine_->state_;
    state.statistics.update([&](Statistics& totals) {
        ++totals.checks;
        totals.errors += right ? 0 : 1;
        totals.wrong_results += right ? 0 : 1;
    });
    if (right) return true;
    ++refuted_;
    log::error("{} gave a wrong hash for nonce {} of {}", label(state.device), job.nonce(), job.algorithm.name);
    return false;
}

Error Worker::wrong_hash_error() const {
    return {Status::wrong_result,
            fmt::format("{} computed a wrong hash, so results may be missing; lower its clocks or change its driver, "
                        "and run cnocl check",
                        label(engine_->state_->device))};
}

}  // namespace cnocl
