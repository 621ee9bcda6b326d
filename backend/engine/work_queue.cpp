#include "backend/engine/work_queue.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "backend/plan/host_batch.hpp"
#include "support/log.hpp"

namespace cnocl {
namespace {

constexpr std::chrono::milliseconds hang_check_period{250};

}  // namespace

bool WorkQueue::Client::may_return() const {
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

WorkQueue::WorkerId WorkQueue::add_worker() {
    const std::scoped_lock lock{mutex_};
    return clients_.try_emplace(++last_id_).first->first;
}

void WorkQueue::remove_worker(WorkerId id) {
    const std::scoped_lock lock{mutex_};
    clients_.erase(id);
}

void WorkQueue::set_job(WorkerId id, std::shared_ptr<const Job> job) {
    const std::scoped_lock lock{mutex_};
    Client& client = clients_.at(id);
    client = {.job = std::move(job), .finished = client.finished};
    wake_device();
}

void WorkQueue::post(WorkerId id, Range range, std::optional<std::uint64_t> target, Wait wait) {
    const std::scoped_lock lock{mutex_};
    Client& client = clients_.at(id);
    if (range.count > 0 && !client.error) {
        client.pending.push_back({range, target, ++last_id_});
        client.unfinished[last_id_] = client.range_size = range.count;
    }
    client.waiting = wait;
    client.more_wanted = false;
    wake_device();
}

bool WorkQueue::may_return(WorkerId id) {
    const std::scoped_lock lock{mutex_};
    return hung_ || clients_.at(id).may_return();
}

template <typename Done>
std::unique_lock<std::mutex> WorkQueue::wait_unless_hung(const Done& done) {
    while (true) {
        std::unique_lock lock{mutex_};
        if (for_workers_.wait_for(lock, hang_check_period, [&] { return hung_ || done(); })) return lock;
        lock.unlock();
        check_for_hang();
    }
}

void WorkQueue::wait(WorkerId id) {
    const std::unique_lock lock = wait_unless_hung([&] { return clients_.at(id).may_return(); });
    Client& client = clients_.at(id);
    client.waiting.reset();
    if (hung_) {
        client.drop_ranges();
        throw Error{Status::device_failed, hang_message()};
    }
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
    return std::exchange(clients_.at(id).delivery, {});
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
            client->waiting == Wait::for_results || client->unfinished.size() >= most_ranges_in_flight;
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
        if (!part.target) client->delivery.hash = hash;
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

void WorkQueue::fail(const Algorithm& algorithm, const Error& error) {
    const std::scoped_lock lock{mutex_};
    for (auto& [id, client] : clients_) {
        if (client.unfinished.empty() || !client.runs(algorithm)) continue;
        client.drop_ranges();
        client.error = error;
    }
    for_workers_.notify_all();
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
    log::error("{}", hang_message());
    for_workers_.notify_all();
    return true;
}

bool WorkQueue::is_hung() {
    const std::scoped_lock lock{mutex_};
    return hung_;
}

std::string WorkQueue::hang_message() const {
    return fmt::format(
        "{} stopped answering: a launch outlasted deadline_ms, or the driver is stuck; lower the card's overclock "
        "and restart the miner",
        label_);
}

bool WorkQueue::sleep(Clock::duration longest) {
    wakeup_.wait_for(longest);
    const std::scoped_lock lock{mutex_};
    return !closed_ && !hung_;
}

bool WorkQueue::close() {
    {
        const std::scoped_lock lock{mutex_};
        closed_ = true;
    }
    wake_device();
    const std::unique_lock lock = wait_unless_hung([&] { return ended_; });
    return ended_;
}

void WorkQueue::device_ended() {
    const std::scoped_lock lock{mutex_};
    ended_ = true;
    hung_ = hung_ || !closed_;  // Nobody will answer a worker now.
    for_workers_.notify_all();
}

}  // namespace cnocl
