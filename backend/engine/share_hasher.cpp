#include "backend/engine/share_hasher.hpp"

#include <algorithm>
#include <utility>

#include "backend/engine/verifier.hpp"
#include "backend/plan/host_batch.hpp"
#include "backend/plan/spread.hpp"
#include "backend/reference/hash.hpp"
#include "support/log.hpp"

namespace cnocl {
namespace {

/// The work queue looks at every list in each step.
constexpr std::size_t most_lists = 256;

bool has_hash(const std::vector<Result>& results, const std::optional<Hash>& hash) {
    return hash && std::ranges::count(results, *hash, &Result::hash) > 0;
}

/// Whether all results are equal, and the last two, which are twins, come from different slots.
bool agree(const std::vector<Result>& results) {
    return std::ranges::count(results, results.back().hash, &Result::hash) == std::ssize(results) &&
           results.back().slot != results.at(results.size() - 2).slot;
}

}  // namespace

void ShareHasher::add(Share share) {
    const Proof unclaimed = share.is_checked ? Proof::twin : Proof::none;
    const Proof proof = share.claim ? Proof::claim : unclaimed;
    if (empty()) size_lists_for(share.job.algorithm);
    enqueue({std::move(share)}, proof);
    ++unanswered_;
}

void ShareHasher::enqueue(Task task, Proof proof) {
    const Job& job = task.share.job;
    const Kind kind{job.algorithm.name, job.algorithm.quirks.program ? job.height : 0, proof};
    waiting_[kind].push_back(std::move(task));
}

void ShareHasher::clear() {
    for (const List& list : std::exchange(lists_, {})) engine_.queue.remove_worker(list.worker);
    waiting_.clear();
    unanswered_ = 0;
}

void ShareHasher::poll(Clock::duration longest, const Listener& listener) {
    post_waiting();
    for (auto list = lists_.begin(); list != lists_.end();) {
        if (collect(*list, std::exchange(longest, {}), listener)) {
            engine_.queue.remove_worker(list->worker);
            list = lists_.erase(list);
        } else {
            ++list;
        }
    }
    engine_.watchdog.check();
}

// A list is as long as the plan holds hashes, so that the engine sees from the first one that the load is heavy.
void ShareHasher::size_lists_for(const Algorithm& algorithm) {
    const Plan plan = plan_or_nothing([&](const Algorithm& each) { return *engine_.plans->get(each); }, algorithm);
    list_size_ = std::max<std::size_t>(2 * spread_capacity(plan), 1);
}

// The kinds take turns.
void ShareHasher::post_waiting() {
    while (!waiting_.empty() && lists_.size() < most_lists) {
        const auto next = waiting_.upper_bound(last_posted_);
        auto node = waiting_.extract(next == waiting_.end() ? waiting_.begin() : next);
        last_posted_ = node.key();
        std::vector<Task>& tasks = node.mapped();
        size_lists_for(tasks.front().share.job.algorithm);
        for (std::size_t first = 0; first < tasks.size(); first += list_size_) {
            const std::span part = std::span{tasks}.subspan(first, std::min(list_size_, tasks.size() - first));
            post(std::get<Proof>(node.key()), {std::move_iterator{part.begin()}, std::move_iterator{part.end()}});
        }
    }
}

// The twins follow in reverse order. So they lie far apart, and a batch of any size puts at most one into the slot that
// its twin had in the batch before.
void ShareHasher::post(Proof proof, std::vector<Task> tasks) {
    const auto blobs = std::make_shared<BlobList>(BlobList{proof});
    for (const Task& task : tasks) blobs->blobs.push_back(task.share.job.blob);
    for (std::size_t i = tasks.size(); proof == Proof::twin && i-- > 0;)
        blobs->blobs.push_back(tasks[i].share.job.blob);

    const Job& first = tasks.front().share.job;
    const auto kind =
        std::make_shared<const Job>(Job{first.algorithm, {}, first.algorithm.quirks.program ? first.height : 0});
    WorkQueue& queue = engine_.queue;
    const List& list =
        lists_.emplace_back(List{queue.add_worker(), proof, engine_.statistics.get().doubts, std::move(tasks)});
    queue.set_job(list.worker, kind);
    queue.post(list.worker, {0, blobs->blobs.size()}, std::nullopt, WorkQueue::Wait::for_results, blobs);
}

/// Returns whether the list is done with.
bool ShareHasher::collect(List& list, Clock::duration longest, const Listener& listener) {
    try {
        const std::optional<WorkQueue::Delivery> delivery = engine_.queue.collect(list.worker, longest);
        if (!delivery) return false;
        if (list.proof == Proof::none) engine_.check_no_doubt_since(list.doubts);
        for (const auto& [position, result] : delivery->listed) {
            list.tasks.at(std::min(position, 2 * list.tasks.size() - 1 - position)).results.push_back(result);
        }
    } catch (const Error& error) {
        unanswered_ -= list.tasks.size();
        for (const Task& task : list.tasks) listener.on_failure(task.share, error);
        return true;
    }
    settle(list, listener);
    return true;
}

void ShareHasher::settle(List& list, const Listener& listener) {
    const auto on_cpu = [&](const Task& task) {
        engine_.statistics.count(&Statistics::checks);
        answer(task, reference::hash(task.share.job), listener);
    };
    const std::uint32_t refuted_before = refuted_;
    std::vector<const Task*> agreed;
    std::vector<const Task*> disputed;
    for (Task& task : list.tasks) {
        if (has_hash(task.results, task.share.claim)) {
            answer(task, *task.share.claim, listener);
        } else if (list.proof == Proof::none) {
            answer(task, task.results.at(0).hash, listener);
        } else if (list.proof == Proof::claim) {
            enqueue(std::move(task), Proof::twin);
        } else {
            const bool is_agreed = agree(task.results) && !engine_.is_known_wrong(task.results.back().hash);
            (is_agreed ? agreed : disputed).push_back(&task);
        }
    }
    for (const Task* task : disputed) on_cpu(*task);

    // The more wrong hashes there are, whoever found them, the more agreements are confirmed.
    for (const Task* task : agreed) {
        const std::uint64_t doubts = engine_.statistics.get().doubts;
        owed_to_cpu_ += Verifier::audits_after_wrong_hash * (doubts - std::exchange(doubts_seen_, doubts));
        if (owed_to_cpu_ == 0 && !engine_.repeats_errors) {
            answer(*task, task->results.back().hash, listener);
        } else {
            if (owed_to_cpu_ > 0) --owed_to_cpu_;
            on_cpu(*task);
        }
    }
    owed_to_cpu_ = std::min<std::uint64_t>(owed_to_cpu_, Verifier::audits_after_wrong_hash);
    if (refuted_ == refuted_before) return;
    log::error("{} got {} hashes wrong, which were put right; lower its clocks, and run cnocl check",
               label(engine_.device), refuted_ - refuted_before);
}

void ShareHasher::answer(const Task& task, const Hash& hash, const Listener& listener) {
    for (const Result& result : task.results) {
        if (result.hash == hash) continue;
        ++refuted_;
        engine_.report_wrong_hash();
        const auto repeats = [&](const Result& other) {
            return other.hash == result.hash && other.slot != result.slot;
        };
        if (std::ranges::any_of(task.results, repeats) && !engine_.repeats_errors.exchange(true)) {
            log::error(
                "{} gave the same wrong hash twice, so the CPU now checks every share that does not match "
                "its claimed hash, which is slow",
                label(engine_.device));
        }
    }
    --unanswered_;
    ++finished_;
    listener.on_hash(task.share, hash);
}

}  // namespace cnocl
