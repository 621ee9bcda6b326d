#include "backend/engine/worker.hpp"

#include <algorithm>
#include <utility>

#include "backend/engine/work_queue.hpp"
#include "backend/reference/hash.hpp"
#include "support/log.hpp"

namespace cnocl {
namespace {

using Caller = Order::Caller;

/// Only the worker's own thread replaces its job, so it may read it without the lock.
const Job& job_of(const Order& order) {
    if (!order.job) throw Error{Status::bad_input, "there is no job; set one first"};
    return *order.job;
}

void post(WorkQueue& queue, Order& order, Range range, std::uint64_t target, Caller call) {
    check_scannable(job_of(order));
    check_range(range);
    queue.post(order, range, target, call);
}

std::vector<Find> take_finds(WorkQueue& queue, Order& order) {
    return queue.locked([&](Statistics&) { return std::exchange(order.finds, {}); });
}

}  // namespace

Worker::Worker(std::shared_ptr<Engine> engine) : engine_{std::move(engine)}, order_{engine_->work_queue_->join()} {}

Worker::~Worker() {
    engine_->work_queue_->leave(order_);
}

void Worker::set_job(const Job& job) {
    check_hashable(job);
    engine_->work_queue_->locked([&](Statistics&) {
        order_->job = std::make_shared<const Job>(job);
        order_->drop_ranges();
        order_->finds.clear();
        order_->error.reset();
    });
    engine_->work_queue_->stir();
}

void Worker::submit(Range range, std::uint64_t target) {
    post(*engine_->work_queue_, *order_, range, target, Caller::submitting);
}

void Worker::drain() {
    engine_->work_queue_->post(*order_, {}, {}, Caller::draining);
}

void Worker::scan(Range range, std::uint64_t target) {
    post(*engine_->work_queue_, *order_, range, target, Caller::draining);
}

std::vector<Winner> Worker::take_winners() {
    std::vector<Winner> winners;
    for (const Find& find : take_finds(*engine_->work_queue_, *order_)) winners.push_back(find.winner);
    return winners;
}

std::vector<Winner> Worker::take_confirmed_winners() {
    std::vector<Winner> winners;
    for (const auto& [winner, piece] : take_finds(*engine_->work_queue_, *order_)) {
        const Hash right = recheck(job_of(*order_).with_nonce(winner.nonce), winner.hash);
        if (piece.wins(right)) winners.push_back({winner.nonce, right});
    }
    return winners;
}

Hash Worker::recheck(const Job& job, const Hash& hash) {
    WorkQueue& queue = *engine_->work_queue_;
    const Hash right = reference::hash(job);
    if (right != hash)
        log::error("{} gave a wrong hash for nonce {} of {}", queue.label(), job.nonce(), job.algorithm.name);
    queue.locked([&](Statistics& statistics) {
        ++statistics.checks;
        if (right != hash) ++statistics.errors;
    });
    return right;
}

Hash Worker::hash() {
    WorkQueue& queue = *engine_->work_queue_;
    queue.post(*order_, {job_of(*order_).nonce(), 1}, std::nullopt, Caller::draining);
    return queue.locked([&](Statistics&) {
        std::vector<Find>& finds = order_->finds;
        const auto found = std::ranges::find_if(finds, [](const Find& find) { return !find.piece.target; });
        const Hash hash = found->winner.hash;
        finds.erase(found);
        return hash;
    });
}

void Worker::cancel() {
    engine_->work_queue_->locked([&](Statistics&) {
        if (order_->caller != Caller::away && !order_->unfinished.empty()) {
            order_->error = Error{Status::cancelled, "the call was cancelled"};
        }
        order_->drop_ranges();
    });
    engine_->work_queue_->stir();
}

std::uint64_t Worker::finished() const {
    return engine_->work_queue_->locked([&](Statistics&) { return order_->finished; });
}

}  // namespace cnocl
