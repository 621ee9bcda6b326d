#include "backend/engine/worker.hpp"

#include <utility>

#include "backend/plan/host_batch.hpp"
#include "backend/reference/hash.hpp"
#include "support/log.hpp"

namespace cnocl {

Worker::Worker(std::shared_ptr<Engine> engine, Recheck recheck, WorkQueue::Patience patience)
    : engine_{std::move(engine)},
      recheck_{recheck},
      queue_{engine_->state()->queue},
      id_{queue_.add_worker(patience)} {}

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
    while (true) {
        if (std::optional<WorkQueue::Delivery> delivery = queue_.collect(id_, Watchdog::period)) {
            ranges_left_ = delivery->ranges_left;
            return std::move(*delivery);
        }
        engine_->state()->watchdog.check();
    }
}

std::vector<Winner> Worker::submit(Range range, std::uint64_t target) {
    check_scannable(job());
    return run(range, target, WorkQueue::Wait::for_room).winners;
}

void Worker::scan(const NextRange& next_range, std::uint64_t target, const OnWinner& on_winner) {
    check_scannable(job());
    const std::uint64_t doubts = engine_->statistics().doubts;
    try {
        for (bool more = true; more;) {
            const Range range = next_range(range_size());
            more = range.count > 0;
            const auto delivery = run(range, target, more ? WorkQueue::Wait::for_room : WorkQueue::Wait::for_results);
            for (const Winner& winner : delivery.winners) {
                if (passes_recheck(job_->with_nonce(winner.nonce), winner.hash)) on_winner(winner);
            }
        }
    } catch (...) {
        queue_.set_job(id_, job_);  // What is left of this scan must not turn up in the next.
        throw;
    }
    if (engine_->statistics().doubts != doubts) throw engine_->state()->doubt();
}

Hash Worker::hash() {
    const std::uint64_t doubts = engine_->statistics().doubts;
    const std::optional<Hash> hash = run({job().nonce(), 1}, std::nullopt, WorkQueue::Wait::for_results).hash;
    const bool is_proved = passes_recheck(*job_, hash.value()) && recheck_ == Recheck::on;
    if (!is_proved && engine_->statistics().doubts != doubts) throw engine_->state()->doubt();
    return *hash;
}

bool Worker::passes_recheck(const Job& job, const Hash& hash) {
    if (recheck_ == Recheck::off) return true;
    EngineState& state = *engine_->state();
    state.statistics.count(&Statistics::checks);
    if (reference::hash(job) == hash) return true;
    ++refuted_;
    log::error("{} gave a wrong hash for nonce {} of {}", label(state.device), job.nonce(), job.algorithm.name);
    state.report_wrong_hash();
    return false;
}

}  // namespace cnocl
