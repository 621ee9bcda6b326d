#include "backend/engine/worker.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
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

WorkQueue::Delivery Worker::run(Range range, std::optional<std::uint64_t> target, WorkQueue::Wait wait,
                                std::shared_ptr<const BlobList> blobs) {
    check_range(range);
    queue_.post(id_, range, target, wait, std::move(blobs));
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
    check_no_doubt_since(doubts);
}

Hash Worker::hash() {
    const std::uint64_t doubts = engine_->statistics().doubts;
    const std::optional<Hash> hash = run({job().nonce(), 1}, std::nullopt, WorkQueue::Wait::for_results).hash;
    if (!passes_recheck(*job_, hash.value()) || recheck_ == Recheck::off) check_no_doubt_since(doubts);
    return *hash;
}

void Worker::hash_many(const Algorithm& algorithm, std::size_t count, const BlobAt& blob_at, const OnHash& on_hash) {
    // All blobs of a cn/r batch must have the same height, so they are grouped by height. At most this many are grouped
    // at a time, so that memory does not grow with the count.
    constexpr std::size_t most_grouped = 1U << 18U;
    try {
        if (!algorithm.quirks.program) hash_at_one_height({algorithm}, count, std::identity{}, blob_at, on_hash);
        for (std::size_t first = 0; algorithm.quirks.program && first < count; first += most_grouped) {
            std::map<std::uint64_t, std::vector<std::size_t>> by_height;
            for (std::size_t i = first; i < std::min(count, first + most_grouped); ++i) {
                by_height[blob_at(i).height].push_back(i);
            }
            for (const auto& group : by_height) {
                const auto position_of = [&](std::size_t i) { return group.second[i]; };
                hash_at_one_height({algorithm, {}, group.first}, group.second.size(), position_of, blob_at, on_hash);
            }
        }
    } catch (...) {
        queue_.set_job(id_, job_);
        throw;
    }
    queue_.set_job(id_, job_);
}

void Worker::hash_at_one_height(const Job& kind, std::size_t count,
                                const std::function<std::size_t(std::size_t)>& position_of, const BlobAt& blob_at,
                                const OnHash& on_hash) {
    queue_.set_job(id_, std::make_shared<const Job>(kind));
    const std::uint64_t doubts = engine_->statistics().doubts;
    for (std::size_t next = 0; next < count;) {
        const std::size_t end = std::min(count, next + cnocl::range_size(*engine_->plan(kind.algorithm)));
        const auto list = std::make_shared<BlobList>();
        for (; next < end; ++next) {
            const ByteView bytes = blob_at(position_of(next)).bytes;
            list->entries.push_back({position_of(next), {bytes.begin(), bytes.end()}});
        }
        const auto wait = end < count ? WorkQueue::Wait::for_room : WorkQueue::Wait::for_results;
        const WorkQueue::Delivery delivery = run({0, list->entries.size()}, std::nullopt, wait, list);
        check_no_doubt_since(doubts);
        for (const auto& [position, hash] : delivery.listed) on_hash(position, hash);
    }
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

void Worker::check_no_doubt_since(std::uint64_t doubts) const {
    if (engine_->statistics().doubts == doubts) return;
    throw Error{Status::wrong_result,
                fmt::format("{} computed a wrong hash, so results may be wrong or missing; lower its clocks or change "
                            "its driver, and run cnocl check",
                            label(engine_->state()->device))};
}

}  // namespace cnocl
