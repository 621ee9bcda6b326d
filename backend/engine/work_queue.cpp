#include "backend/engine/work_queue.hpp"

#include <algorithm>
#include <utility>

namespace cnocl {
namespace {

constexpr std::uint64_t most_calls_piled_up = std::chrono::minutes{1} / WorkQueue::longest_idle_wait;

/// A card that has ended no launch for this long may be hung, though its deadline has yet to pass.
constexpr std::chrono::seconds longest_launch{2};

}  // namespace

bool WorkQueue::Client::is_older_than(const Client* other) const {
    return other == nullptr || pending.front().range_id < other->pending.front().range_id;
}

void WorkQueue::Client::cut(std::uint64_t count, Batch& batch) {
    while (count > 0 && !pending.empty()) {
        Batch::Part& part = batch.parts.emplace_back(pending.front());
        part.range = pending.front().range.take_front(count);
        count -= part.range.count;
        pending_nonces -= part.range.count;
        if (pending.front().range.count == 0) pending.pop_front();
    }
    wanted_nonces = 0;
}

void WorkQueue::Client::drop_ranges() {
    pending.clear();
    pending_nonces = 0;
    unfinished.clear();
}

WorkQueue::WorkerId WorkQueue::add_worker(Patience patience) {
    const std::scoped_lock lock{mutex_};
    released_at_.reset();
    return clients_.try_emplace(++last_id_, Client{patience}).first->first;
}

void WorkQueue::remove_worker(WorkerId id) {
    const std::scoped_lock lock{mutex_};
    const auto client = clients_.extract(id);
    waited_at_ = now_();
    if (client.mapped().patience != Patience::endless || !clients_.empty()) return;
    released_at_ = waited_at_;
    device_.notify();
}

std::optional<Clock::time_point> WorkQueue::released_at() {
    const std::scoped_lock lock{mutex_};
    return released_at_;
}

bool WorkQueue::is_in_use() {
    const std::scoped_lock lock{mutex_};
    const bool is_awaited =
        std::ranges::any_of(clients_, [](const auto& entry) { return entry.second.waiting.has_value(); });
    return is_awaited || (!released_at_ && now_() - waited_at_ < longest_pause);
}

void WorkQueue::set_job(WorkerId id, std::shared_ptr<const Job> job) {
    const std::scoped_lock lock{mutex_};
    Client& client = clients_.at(id);
    client = {.patience = client.patience, .job = std::move(job), .finished = client.finished};
    device_.notify();
}

void WorkQueue::post(WorkerId id, Range range, std::optional<std::uint64_t> target, Wait wait,
                     std::shared_ptr<const BlobList> list) {
    const std::scoped_lock lock{mutex_};
    Client& client = clients_.at(id);
    if (card_.state() == CardState::hung && client.patience == Patience::bounded) {
        client.error = Error{Status::device_failed, card_.problem()};
    }
    if (range.count > 0 && !client.error) {
        client.has_list = list != nullptr;
        client.method = list ? list->method : Method{};
        client.pending.push_back({range, target, ++last_id_, std::move(list), id});
        client.pending_nonces += range.count;
        client.unfinished[last_id_] = client.range_size = range.count;
    }
    client.waiting = wait;
    client.waiting_since = posted_at_ = now_();
    client.finished_before_wait = client.finished;
    if (!may_return(client)) device_.notify();
}

/// One range more than the streams hold, since a range may lie partly in a batch that is finished.
bool WorkQueue::is_full(const Client& client) const {
    const std::uint64_t to_fill_streams = (total_ + client.range_size - 1) / client.range_size + 1;
    return client.unfinished.size() >= std::max(usual_ranges_in_flight, to_fill_streams);
}

bool WorkQueue::may_return(const Client& client) const {
    if (client.error) return true;
    if (client.patience == Patience::endless) {
        // The ranges of such calls pile up. While the card works them off, it must finish more than each call adds.
        const bool is_catching_up = client.finished - client.finished_before_wait >= 2 * client.range_size;
        const bool is_long = now_() - client.waiting_since >= longest_idle_wait;
        const bool is_stalled = card_.state() != CardState::working || now_() - progress_at_ >= longest_launch;
        if (is_long && (is_stalled || is_catching_up)) return true;
        if (is_down(card_.state())) return false;
    }
    if (client.unfinished.empty()) return true;
    return client.waiting == Wait::for_room && client.pending_nonces < client.wanted_nonces && !is_full(client);
}

std::optional<WorkQueue::Delivery> WorkQueue::collect(WorkerId id, Clock::duration longest) {
    std::unique_lock lock{mutex_};
    Client& client = clients_.at(id);
    const auto is_over = [&] { return may_return(client); };
    if (!is_over() && (longest == Clock::duration{} || !for_workers_.wait_for(lock, longest, is_over)))
        return std::nullopt;
    client.waiting.reset();
    waited_at_ = now_();
    client.calls_while_down = is_down(card_.state()) ? client.calls_while_down + 1 : 0;
    if (client.calls_while_down % most_calls_piled_up == most_calls_piled_up - 1) client.drop_ranges();
    if (const std::optional<Error> error = std::exchange(client.error, std::nullopt)) throw Error{*error};
    client.delivery.ranges_left = client.unfinished.size();
    return std::exchange(client.delivery, {});
}

void WorkQueue::cancel(WorkerId id) {
    const std::scoped_lock lock{mutex_};
    Client& client = clients_.at(id);
    if (client.waiting && !client.unfinished.empty()) client.error = Error{Status::cancelled, "the call was cancelled"};
    client.drop_ranges();
    for_workers_.notify_all();
    device_.notify();
}

std::uint64_t WorkQueue::finished(WorkerId id) {
    const std::scoped_lock lock{mutex_};
    return clients_.at(id).finished;
}

void WorkQueue::note_progress() {
    const std::scoped_lock lock{mutex_};
    progress_at_ = now_();
}

Clock::time_point WorkQueue::posted_at() {
    const std::scoped_lock lock{mutex_};
    return posted_at_;
}

std::optional<Algorithm> WorkQueue::due_algorithm(const std::function<bool(const Algorithm&)>& is_paused) {
    const std::scoped_lock lock{mutex_};
    const Client* oldest = nullptr;
    for (const auto& [id, client] : clients_) {
        if (!client.waiting || client.pending.empty() || is_paused(client.job->algorithm)) continue;
        if (client.is_older_than(oldest)) oldest = &client;
    }
    return oldest != nullptr ? std::optional{oldest->job->algorithm} : std::nullopt;
}

bool WorkQueue::has_ranges() {
    const std::scoped_lock lock{mutex_};
    return std::ranges::any_of(clients_, [](const auto& entry) { return !entry.second.unfinished.empty(); });
}

bool WorkQueue::has_only_blobs(const Algorithm& algorithm, std::uint64_t fewer_than) {
    const std::scoped_lock lock{mutex_};
    std::uint64_t blobs = 0;
    for (const auto& [id, client] : clients_) {
        if (client.unfinished.empty() || !client.runs(algorithm)) continue;
        if (!client.has_list) return false;
        for (const auto& [range_id, left] : client.unfinished) blobs += left;
    }
    return blobs < fewer_than;
}

bool WorkQueue::needs_plainest(const Algorithm& algorithm) {
    const std::scoped_lock lock{mutex_};
    return std::ranges::any_of(clients_, [&](const auto& entry) {
        return entry.second.method.is_plainest && !entry.second.pending.empty() && entry.second.runs(algorithm);
    });
}

std::optional<Batch> WorkQueue::take(const Algorithm& algorithm, std::uint32_t capacity, std::uint64_t total,
                                     std::uint32_t plainest_capacity) {
    const std::scoped_lock lock{mutex_};
    total_ = total;
    capacity_ = capacity;
    const bool other_algorithm_waits = std::ranges::any_of(
        clients_, [&](const auto& entry) { return entry.second.waiting && !entry.second.runs(algorithm); });

    Client* chosen = nullptr;
    for (auto& [id, client] : clients_) {
        if (!client.runs(algorithm) || client.pending.empty()) continue;
        if (client.method.is_plainest && plainest_capacity == 0) continue;
        const bool no_more_coming = is_down(card_.state()) || client.waiting == Wait::for_results || is_full(client);
        const bool ready = other_algorithm_waits || no_more_coming || client.pending_nonces >= capacity;
        if (ready && client.is_older_than(chosen)) chosen = &client;
    }
    if (chosen != nullptr) return cut_batch(*chosen, chosen->method.is_plainest ? plainest_capacity : capacity);

    for (auto& [id, client] : clients_) {
        if (client.runs(algorithm) && std::exchange(client.wanted_nonces, capacity) != capacity)
            for_workers_.notify_all();
    }
    return std::nullopt;
}

Batch WorkQueue::cut_batch(Client& first, std::uint32_t capacity) {
    Batch batch{.job = first.job, .method = first.method};
    first.cut(capacity, batch);
    for (auto& [id, client] : clients_) {
        const bool joins = first.has_list && client.has_list && !client.pending.empty();
        if (joins && client.method == batch.method && *client.job == *batch.job)
            client.cut(capacity - batch.size(), batch);
    }
    return batch;
}

WorkQueue::Client* WorkQueue::owner_of(const Batch::Part& part) {
    const auto found = clients_.find(part.worker);
    return found != clients_.end() && found->second.unfinished.contains(part.range_id) ? &found->second : nullptr;
}

bool WorkQueue::is_wanted(const Batch& batch) {
    const std::scoped_lock lock{mutex_};
    return std::ranges::any_of(batch.parts, [&](const Batch::Part& part) { return owner_of(part) != nullptr; });
}

void WorkQueue::deliver(const Batch& batch, std::span<const Result> results) {
    const std::scoped_lock lock{mutex_};
    const std::uint64_t number = ++last_id_;
    std::uint32_t first_slot = 0;
    for (const Batch::Part& part : batch.parts) {
        Client* const client = owner_of(part);
        for (; !results.empty() && results.front().slot < first_slot + part.range.count; results = results.subspan(1)) {
            if (client == nullptr) continue;
            const auto& [slot, hash] = results.front();
            const std::uint32_t nonce = part.range.first + (slot - first_slot);
            if (part.list) client->delivery.listed.push_back({nonce, number, hash});
            if (!part.target && !part.list) client->delivery.hash = hash;
            if (part.target && meets(hash, *part.target)) client->delivery.winners.push_back({nonce, hash});
        }
        first_slot += static_cast<std::uint32_t>(part.range.count);
        if (client == nullptr) continue;
        client->finished += part.range.count;
        // Its call returns now with these winners, and not only when a stream next needs work.
        client->wanted_nonces = std::max(client->wanted_nonces, capacity_);
        auto& unfinished = client->unfinished;
        unfinished.at(part.range_id) -= part.range.count;
        while (!unfinished.empty() && unfinished.begin()->second == 0) unfinished.erase(unfinished.begin());
    }
    for_workers_.notify_all();
}

void WorkQueue::put_back(const Batch& batch) {
    const std::scoped_lock lock{mutex_};
    for (const Batch::Part& part : batch.parts) {
        Client* const client = owner_of(part);
        if (client == nullptr) continue;
        const auto order = [](const Batch::Part& each) { return std::pair{each.range_id, each.range.first}; };
        client->pending.insert(std::ranges::lower_bound(client->pending, order(part), {}, order), part);
        client->pending_nonces += part.range.count;
    }
}

void WorkQueue::fail(const std::optional<Algorithm>& algorithm, const Error& error, Patience up_to) {
    const std::scoped_lock lock{mutex_};
    for (auto& [id, client] : clients_) {
        if (client.unfinished.empty() || (algorithm && !client.runs(*algorithm)) || client.patience > up_to) continue;
        client.drop_ranges();
        client.error = error;
    }
    for_workers_.notify_all();
}

}  // namespace cnocl
