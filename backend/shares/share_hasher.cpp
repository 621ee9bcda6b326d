#include "backend/shares/share_hasher.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include "support/log.hpp"

namespace cnocl {
namespace {

/// The work queue looks at every list in each step.
constexpr std::size_t most_orders = 256;

/// While the card has work, shares are gathered for this long, so that a heavy load does not use up the orders.
constexpr std::chrono::milliseconds gathering_time{2};

constexpr std::size_t most_samples_kept = 64;

std::uint64_t program_height(const Job& job) {
    return job.algorithm.quirks.program ? job.height : 0;
}

}  // namespace

void ShareHasher::add(const SharedTask& task) {
    const Purpose unclaimed = task->share.is_checked ? Purpose::agreement : Purpose::unchecked;
    if (size_ == 0) size_lists_for(task->share.job.algorithm);
    enqueue(task, task->share.claim ? Purpose::claim : unclaimed);
}

void ShareHasher::enqueue(const SharedTask& task, Purpose purpose) {
    const Job& job = task->share.job;
    waiting_[{job.algorithm.name, program_height(job), purpose}].push_back(task);
    ++size_;
}

std::vector<SharedTask> ShareHasher::tasks() const {
    std::vector<SharedTask> all;
    for (const Order& order : orders_) all.insert(all.end(), order.tasks.begin(), order.tasks.end());
    for (const auto& [kind, tasks] : waiting_) all.insert(all.end(), tasks.begin(), tasks.end());
    return all;
}

bool ShareHasher::is_believed(const Algorithm& algorithm) {
    return trust_[algorithm.name].is_believed(engine_.now());
}

void ShareHasher::clear() {
    for (const Order& order : std::exchange(orders_, {})) {
        for (const List& list : order.lists) engine_.queue.remove_worker(list.worker);
    }
    for (auto& [algorithm, each] : trust_) each.forget_unproved();
    waiting_.clear();
    unmatched_.clear();
    evidence_.clear();
    samples_.clear();
    size_ = 0;
}

// A wrong hash that the engine or another worker has found could be of any algorithm.
void ShareHasher::notice_other_catches() {
    const std::uint64_t doubts = engine_.statistics.get().doubts;
    if (std::exchange(doubts_seen_, doubts) == doubts) return;
    for (auto& [algorithm, each] : trust_) note_catch(each, false);
}

void ShareHasher::poll() {
    notice_other_catches();
    std::erase_if(orders_, [&](Order& order) {
        if (!advance(order)) return false;
        for (const List& list : order.lists) engine_.queue.remove_worker(list.worker);
        size_ -= order.tasks.size();
        return true;
    });
    enqueue_retries();
    post_waiting();
    if (!orders_.empty()) engine_.watchdog.check();
}

// A list is as long as the plan holds hashes, so that the engine sees from the first one that the load is heavy.
void ShareHasher::size_lists_for(const Algorithm& algorithm) {
    list_size_ = std::max<std::size_t>(engine_.plans->get_or_empty(algorithm).hashes_in_flight(), 1);
}

// An honest share that the card has spoiled should not wait behind a flood of bad ones. But the flood must not slow the
// card either, so retries get only a small part of it.
void ShareHasher::enqueue_retries() {
    if (engine_.now() - retried_at_ < std::chrono::seconds{1}) return;
    retried_at_ = engine_.now();
    std::erase_if(unmatched_, [](const SharedTask& task) { return task->is_answered; });
    for (std::size_t count = 0; count <= list_size_ / 8 && !unmatched_.empty(); ++count, unmatched_.pop_front())
        enqueue(unmatched_.front(), Purpose::retry);
}

// The kinds take turns.
void ShareHasher::post_waiting() {
    if (waiting_.empty() || (!orders_.empty() && engine_.now() - posted_at_ < gathering_time)) return;
    posted_at_ = engine_.now();
    while (!waiting_.empty() && orders_.size() < most_orders) {
        const auto next = waiting_.upper_bound(last_posted_);
        auto node = waiting_.extract(next == waiting_.end() ? waiting_.begin() : next);
        last_posted_ = node.key();
        const auto purpose = std::get<Purpose>(node.key());
        std::vector<SharedTask>& tasks = node.mapped();
        const Algorithm algorithm = tasks.front()->share.job.algorithm;
        size_lists_for(algorithm);
        if (purpose == Purpose::agreement && !is_believed(algorithm)) {
            for (const SharedTask& task : tasks) outlet_.ask_cpu(task, false);
        }
        size_ -= std::erase_if(tasks, [&](const SharedTask& task) {
            return task->is_answered || (task->is_with_cpu && purpose != Purpose::retry);
        });
        for (std::size_t first = 0; first < tasks.size(); first += list_size_) {
            const std::span part = std::span{tasks}.subspan(first, std::min(list_size_, tasks.size() - first));
            post(purpose, {part.begin(), part.end()});
        }
    }
}

void ShareHasher::post(Purpose purpose, std::vector<SharedTask> tasks) {
    const Job& first = tasks.front()->share.job;
    const auto job = std::make_shared<const Job>(Job{first.algorithm, {}, program_height(first)});
    const std::uint64_t catches = trust(tasks.front()).catches();
    Order& order = orders_.emplace_back(Order{purpose, std::move(tasks), catches});
    const auto post_list = [&](Method method) {
        const auto blobs = std::make_shared<BlobList>(BlobList{method});
        for (const SharedTask& task : order.tasks) blobs->blobs.push_back(task->share.job.blob);
        // The second list is one place ahead of the first, so that a faulty slot spoils different blobs in each.
        if (!order.lists.empty()) std::rotate(blobs->blobs.begin(), blobs->blobs.begin() + 1, blobs->blobs.end());
        WorkQueue& queue = engine_.queue;
        const WorkQueue::WorkerId worker = order.lists.emplace_back(List{queue.add_worker()}).worker;
        queue.set_job(worker, job);
        queue.post(worker, {0, blobs->blobs.size()}, std::nullopt, WorkQueue::Wait::for_results, blobs);
    };
    // The usual kernels may be what is wrong with a card that is not believed.
    const bool is_suspect = purpose == Purpose::retry || (purpose == Purpose::claim && !is_believed(job->algorithm));
    post_list({.is_audited = purpose == Purpose::unchecked, .is_plainest = is_suspect});
    if (purpose == Purpose::agreement) post_list({.is_audited = false, .is_plainest = true});
}

/// Returns whether the order is done with.
bool ShareHasher::advance(Order& order) {
    try {
        const bool is_complete = collect(order);
        notice_other_catches();
        const bool is_doubted = order.catches != trust(order.tasks.front()).catches();
        if (order.purpose == Purpose::agreement && is_doubted) {
            for (const SharedTask& task : order.tasks) enqueue(task, order.purpose);
            return true;
        }
        if (!is_complete) return false;
        if (order.purpose == Purpose::unchecked && is_doubted) throw engine_.doubt();
    } catch (const Error& error) {
        for (const SharedTask& task : order.tasks) outlet_.on_failure(task, error);
        return true;
    }
    if (order.purpose == Purpose::agreement) return settle_agreement(order);
    settle_claims(order);
    return true;
}

/// Returns whether all its hashes have come. Throws Error if the card has failed.
bool ShareHasher::collect(Order& order) {
    return std::ranges::all_of(order.lists, [&](List& list) {
        if (!list.hashes.empty()) return true;
        std::optional<WorkQueue::Delivery> delivery = engine_.queue.collect(list.worker, {});
        if (!delivery) return false;
        list.hashes = std::move(delivery->listed);
        const std::size_t ahead = &list == &order.lists.front() ? 0 : 1;
        for (WorkQueue::Listed& each : list.hashes) each.position = (each.position + ahead) % order.tasks.size();
        std::ranges::sort(list.hashes, {}, &WorkQueue::Listed::position);
        return true;
    });
}

void ShareHasher::settle_claims(const Order& order) {
    for (const auto& [position, batch, hash] : order.lists.front().hashes) {
        const SharedTask& task = order.tasks.at(position);
        if (task->share.claim.value_or(hash) == hash) {
            outlet_.on_hash(task, hash, task->share.claim.has_value());
        } else if (order.purpose == Purpose::claim) {
            refer_to_cpu(task, {hash, order.catches});
            unmatched_.push_back(task);
        }
    }
}

/// Returns whether its shares are answered. If the card is caught, advance() has them done again.
bool ShareHasher::settle_agreement(Order& order) {
    const std::vector<WorkQueue::Listed>& usual = order.lists.front().hashes;
    if (order.sample.empty()) {
        const auto differing = std::ranges::mismatch(usual, order.lists.back().hashes, {}, &WorkQueue::Listed::hash,
                                                     &WorkQueue::Listed::hash);
        if (differing.in1 == usual.end()) {
            take_sample(order);
        } else {
            const SharedTask& task = order.tasks.at(differing.in1->position);
            note_wrong_hash(task, {.catches = order.catches});
            outlet_.ask_cpu(task, true);
        }
        return false;
    }
    if (!std::ranges::all_of(order.sample, [](const SharedTask& task) { return task->proved.has_value(); }))
        return false;

    // The CPU may have hashed more of them than the sample.
    for (const auto& [position, batch, hash] : usual) {
        if (order.tasks.at(position)->proved.value_or(hash) == hash) continue;
        note_wrong_hash(order.tasks[position], {hash, order.catches, true});
        return false;
    }
    for (const auto& [position, batch, hash] : usual) {
        const SharedTask& task = order.tasks.at(position);
        if (task->is_answered) continue;
        if (task->share.is_valid(hash)) {
            trust(task).note_unproved(task->share.id);
            outlet_.on_hash(task, hash, false);
        } else {
            refer_to_cpu(task, {hash, order.catches, true});
        }
    }
    return true;
}

// Orders that share a batch share its sample. Both lists are walked in one order, so that one blob serves two batches.
void ShareHasher::take_sample(Order& order) {
    std::vector<std::size_t> positions(order.tasks.size());
    std::iota(positions.begin(), positions.end(), 0);
    std::ranges::shuffle(positions, random_);
    std::set<std::uint64_t> batches;
    for (const List& list : order.lists) {
        for (const std::size_t position : positions) {
            const auto& [same_position, batch, hash] = list.hashes.at(position);
            batches.insert(batch);
            if (samples_[batch].size() == sample_size) continue;
            samples_[batch].push_back(order.tasks[position]);
            outlet_.ask_cpu(order.tasks[position], true);
            refer_to_cpu(order.tasks[position], {hash, order.catches, true});
        }
    }
    for (const std::uint64_t batch : batches) std::ranges::copy(samples_[batch], std::back_inserter(order.sample));
    while (samples_.size() > most_samples_kept) samples_.erase(samples_.begin());
}

void ShareHasher::refer_to_cpu(const SharedTask& task, const Evidence& evidence) {
    evidence_.insert_or_assign(task, evidence);
    task->proved ? judge(task) : outlet_.ask_cpu(task, false);
}

void ShareHasher::judge(const SharedTask& task) {
    const auto node = evidence_.extract(task);
    if (!node) return;
    engine_.statistics.count(&Statistics::checks);
    if (node.mapped().hash != task->proved) note_wrong_hash(task, node.mapped());
}

// Wrong hashes from before the card was last caught are only counted. So is any on a card that is no longer believed,
// since dropping its context again and again would hold up the work that it does well.
void ShareHasher::note_wrong_hash(const SharedTask& task, const Evidence& evidence) {
    const Algorithm& algorithm = task->share.job.algorithm;
    const bool is_catch = evidence.catches == trust(task).catches() || evidence.by_both_kernels;
    const bool is_news = is_catch && is_believed(algorithm);
    ++refuted_;
    ++doubts_seen_;
    is_news ? engine_.report_wrong_hash() : engine_.count_fault(Status::wrong_result);
    if (is_catch) note_catch(trust(task), evidence.by_both_kernels);
    if (!is_news) return;
    log::error("{} computed a wrong hash of {}, so {}; lower its clocks, and run cnocl check", label(engine_.device),
               algorithm.name,
               is_believed(algorithm) ? "its unproved work is done again"
                                      : "the CPU now hashes every blob that matches no claim, which is slow");
}

void ShareHasher::note_catch(CardTrust& caught, bool by_both_kernels) {
    if (const std::optional<Doubt> doubt = caught.note_catch(engine_.now(), by_both_kernels)) outlet_.on_doubt(*doubt);
}

}  // namespace cnocl
