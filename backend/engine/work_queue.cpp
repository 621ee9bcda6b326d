#include "backend/engine/work_queue.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "backend/plan/host_batch.hpp"
#include "support/log.hpp"

namespace cnocl {
namespace {

constexpr std::chrono::milliseconds hang_check_period{250};
constexpr std::chrono::seconds longest_close_while_down{2};

}  // namespace

bool WorkQueue::Client::has_enough() const {
    if (error || unfinished.empty()) return true;
    return waiting == Wait::for_room && more_wanted && unfinished.size() < most_ranges_in_flight;
}

bool WorkQueue::Client::is_older_than(const Client* other) const {
    return other == nullptr || pending.front().range_id < other->pending.front().range_id;
}

std::uint64_t WorkQueue::Client::pending_nonces() const {
    std::uint64_t count = 0;
    for (const Batch::Part& part : pending) count += part.range.count;
    return count;
}

// Two parts are left free for a canary.
Batch WorkQueue::Client::cut(std::uint64_t count) {
    Batch batch{.job = job};
    while (count > 0 && !pending.empty() && batch.parts.size() + 2 < Batch::most_parts) {
        Batch::Part& part = batch.parts.emplace_back(pending.front());
        part.range = pending.front().range.take_front(count);
        count -= part.range.count;
        if (pending.front().range.count == 0) pending.pop_front();
    }
    return batch;
}

void WorkQueue::Client::drop_ranges() {
    pending.clear();
    unfinished.clear();
}

WorkQueue::WorkerId WorkQueue::add_worker(Patience patience) {
    const std::scoped_lock lock{mutex_};
    return clients_.try_emplace(++last_id_, Client{patience}).first->first;
}

void WorkQueue::remove_worker(WorkerId id) {
    const std::scoped_lock lock{mutex_};
    clients_.erase(id);
}

void WorkQueue::set_job(WorkerId id, std::shared_ptr<const Job> job) {
    const std::scoped_lock lock{mutex_};
    Client& client = clients_.at(id);
    client = {.patience = client.patience,
              .job = std::move(job),
              .range_size = client.range_size,
              .finished = client.finished};
    wake_device();
}

void WorkQueue::post(WorkerId id, Range range, std::optional<std::uint64_t> target, Wait wait,
                     std::shared_ptr<const BlobList> blobs) {
    const std::scoped_lock lock{mutex_};
    Client& client = clients_.at(id);
    if (hung_ && client.patience == Patience::bounded) client.error = hang_error();
    if (range.count > 0 && !client.error) {
        client.pending.push_back({range, target, ++last_id_, std::move(blobs)});
        client.unfinished[last_id_] = client.range_size = range.count;
    }
    client.waiting = wait;
    client.waiting_since = now_();
    client.more_wanted = false;
    wake_device();
}

bool WorkQueue::may_return(WorkerId id) {
    const std::scoped_lock lock{mutex_};
    return may_return(clients_.at(id));
}

bool WorkQueue::may_return(const Client& client) const {
    if (client.patience == Patience::bounded || !(down_ || hung_)) return client.has_enough();
    return client.error || now_() - client.waiting_since >= longest_wait_while_down;
}

template <typename Done>
std::unique_lock<std::mutex> WorkQueue::wait_watching(const Done& done) {
    while (true) {
        std::unique_lock lock{mutex_};
        if (for_workers_.wait_for(lock, hang_check_period, done)) return lock;
        lock.unlock();
        check_for_hang();
    }
}

void WorkQueue::wait(WorkerId id) {
    const std::unique_lock lock = wait_watching([&] { return may_return(clients_.at(id)); });
    Client& client = clients_.at(id);
    client.waiting.reset();
    if (client.unfinished.size() >= most_ranges_in_flight) client.drop_ranges();
    if (const std::optional<Error> error = std::exchange(client.error, std::nullopt)) throw Error{*error};
}

void WorkQueue::cancel(WorkerId id) {
    const std::scoped_lock lock{mutex_};
    Client& client = clients_.at(id);
    if (client.waiting && !client.unfinished.empty()) client.error = Error{Status::cancelled, "the call was cancelled"};
    client.drop_ranges();
    for_workers_.notify_all();
    wake_device();
}

WorkQueue::Delivery WorkQueue::collect(WorkerId id) {
    const std::scoped_lock lock{mutex_};
    Client& client = clients_.at(id);
    client.delivery.ranges_left = client.unfinished.size();
    return std::exchange(client.delivery, {});
}

std::uint64_t WorkQueue::finished(WorkerId id) {
    const std::scoped_lock lock{mutex_};
    return clients_.at(id).finished;
}

std::optional<Algorithm> WorkQueue::due_algorithm() {
    const std::scoped_lock lock{mutex_};
    const Client* oldest = nullptr;
    for (const auto& [id, client] : clients_) {
        if (client.waiting && !client.pending.empty() && client.is_older_than(oldest)) oldest = &client;
    }
    return oldest != nullptr ? std::optional{oldest->job->algorithm} : std::nullopt;
}

bool WorkQueue::has_ranges() {
    const std::scoped_lock lock{mutex_};
    return std::ranges::any_of(clients_, [](const auto& entry) { return !entry.second.unfinished.empty(); });
}

std::uint64_t WorkQueue::most_in_flight(const Algorithm& algorithm) {
    const std::scoped_lock lock{mutex_};
    std::uint64_t nonces = 0;
    for (const auto& [id, client] : clients_) {
        if (!client.runs(algorithm)) continue;
        if (client.patience == Patience::bounded) return UINT64_MAX;
        nonces += most_ranges_in_flight * client.range_size;
    }
    return nonces;
}

std::optional<Batch> WorkQueue::take(const Algorithm& algorithm, std::uint32_t capacity, std::size_t streams) {
    const std::scoped_lock lock{mutex_};
    std::vector<Client*> candidates;
    bool other_algorithm_waits = false;
    for (auto& [id, client] : clients_) {
        if (client.runs(algorithm)) candidates.push_back(&client);
        if (!client.runs(algorithm) && client.waiting) other_algorithm_waits = true;
    }

    // With small ranges, batches shrink so that the few ranges allowed in flight still occupy every stream.
    const std::uint64_t ranges =
        std::clamp<std::uint64_t>(most_ranges_in_flight * candidates.size() / streams, 1, most_ranges_in_flight);
    const auto batch_size = [&](const Client& client) {
        return std::min<std::uint64_t>(capacity, ranges * client.range_size);
    };

    Client* chosen = nullptr;
    for (Client* const client : candidates) {
        if (client->pending.empty()) continue;
        const bool no_more_coming =
            down_ || client->waiting == Wait::for_results || client->unfinished.size() >= most_ranges_in_flight;
        const bool ready = other_algorithm_waits || no_more_coming || client->pending_nonces() >= batch_size(*client);
        if (ready && client->is_older_than(chosen)) chosen = client;
    }
    if (chosen != nullptr) return chosen->cut(batch_size(*chosen));

    for (Client* const client : candidates) {
        if (!std::exchange(client->more_wanted, true)) for_workers_.notify_all();
    }
    return std::nullopt;
}

WorkQueue::Client* WorkQueue::owner_of(const Batch& batch) {
    const std::uint64_t range_id = std::ranges::max(batch.parts, {}, &Batch::Part::range_id).range_id;
    for (auto& [id, client] : clients_) {
        if (client.unfinished.contains(range_id)) return &client;
    }
    return nullptr;
}

bool WorkQueue::is_wanted(const Batch& batch) {
    const std::scoped_lock lock{mutex_};
    return owner_of(batch) != nullptr;
}

void WorkQueue::deliver(const Batch& batch, std::span<const Result> results) {
    const std::scoped_lock lock{mutex_};
    Client* const client = owner_of(batch);
    if (client == nullptr) return;
    for (const auto& [slot, hash] : results) {
        const auto [part, nonce] = batch.at(slot);
        if (!part.target && part.blobs) client->delivery.listed.emplace_back(part.blobs->entries[nonce].position, hash);
        if (!part.target && !part.blobs) client->delivery.hash = hash;
        if (part.target && meets(hash, *part.target)) client->delivery.winners.push_back({nonce, hash});
    }
    for (const Batch::Part& part : batch.parts) {
        if (part.is_canary()) continue;
        client->finished += part.range.count;
        client->unfinished.at(part.range_id) -= part.range.count;
    }
    auto& unfinished = client->unfinished;
    while (!unfinished.empty() && unfinished.begin()->second == 0) unfinished.erase(unfinished.begin());
    for_workers_.notify_all();
}

void WorkQueue::put_back(const Batch& batch) {
    const std::scoped_lock lock{mutex_};
    Client* const client = owner_of(batch);
    if (client == nullptr) return;
    client->pending.insert(client->pending.begin(), batch.parts.begin(), batch.parts.end());
    std::erase_if(client->pending, [](const Batch::Part& part) { return part.is_canary(); });
    std::ranges::stable_sort(client->pending, {}, &Batch::Part::range_id);
}

void WorkQueue::report_failed_spot_check(const Batch& batch) {
    const std::scoped_lock lock{mutex_};
    if (Client* const client = owner_of(batch)) client->delivery.may_lack_winners = true;
}

void WorkQueue::fail(const Algorithm& algorithm, const Error& error, Patience up_to) {
    const std::scoped_lock lock{mutex_};
    for (auto& [id, client] : clients_) {
        if (client.unfinished.empty() || !client.runs(algorithm) || client.patience > up_to) continue;
        client.drop_ranges();
        client.error = error;
    }
    for_workers_.notify_all();
}

void WorkQueue::set_down(bool down) {
    const std::scoped_lock lock{mutex_};
    if (std::exchange(down_, down) != down) for_workers_.notify_all();
}

void WorkQueue::expect_device_by(Clock::time_point deadline) {
    const std::scoped_lock lock{mutex_};
    if (std::exchange(deadline_, deadline) != deadline) overdue_since_.reset();
}

// Declare a hang only after two missed checks: after SIGSTOP the deadline has passed though the GPU is fine.
bool WorkQueue::check_for_hang() {
    const std::scoped_lock lock{mutex_};
    const Clock::time_point now = now_();
    if (hung_ || now <= deadline_) return hung_;
    if (!overdue_since_) overdue_since_ = now;
    if (now - *overdue_since_ < hang_check_period) return false;
    hung_ = true;
    log::error("{}", hang_error().what());
    for (auto& [id, client] : clients_) {
        if (!client.unfinished.empty() && client.patience == Patience::bounded) client.error = hang_error();
        client.drop_ranges();
    }
    for_workers_.notify_all();
    return true;
}

bool WorkQueue::is_hung() {
    const std::scoped_lock lock{mutex_};
    return hung_;
}

void WorkQueue::end_hang() {
    const std::scoped_lock lock{mutex_};
    hung_ = false;
    overdue_since_.reset();
}

Error WorkQueue::hang_error() const {
    return {Status::device_failed,
            fmt::format("{} stopped answering: a launch outlasted deadline_ms, or the driver is stuck; if this happens "
                        "again, lower the card's overclock",
                        label_)};
}

bool WorkQueue::sleep(Clock::duration longest) {
    wakeup_.wait_for(longest);
    const std::scoped_lock lock{mutex_};
    return !closed_;
}

bool WorkQueue::close() {
    {
        const std::scoped_lock lock{mutex_};
        closed_ = true;
    }
    wake_device();
    const Clock::time_point limit = now_() + longest_close_while_down;
    const std::unique_lock lock = wait_watching([&] { return ended_ || hung_ || (down_ && now_() >= limit); });
    return ended_;
}

void WorkQueue::device_ended() {
    const std::scoped_lock lock{mutex_};
    ended_ = true;
    for_workers_.notify_all();
}

}  // namespace cnocl
