#include "backend/engine/work_queue.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "backend/engine/worker.hpp"
#include "support/log.hpp"

namespace cnocl {
namespace {

using Caller = Order::Caller;

constexpr std::size_t most_ranges = Worker::most_ranges;

std::string hang_message(const std::string& label) {
    return fmt::format(
        "{} stopped answering: a launch outlasted deadline_ms, or the driver is stuck; lower the card's overclock "
        "and restart the miner",
        label);
}

bool may_return(const Order& order) {
    if (order.error || order.unfinished.empty()) return true;
    return order.caller == Caller::submitting && order.wanted && order.unfinished.size() < most_ranges;
}

/// Whether the caller will bring no more nonces until some are finished.
bool stalled(const Order& order) {
    return order.caller == Caller::draining || order.unfinished.size() >= most_ranges;
}

bool older(const Order& order, const Order* other) {
    return other == nullptr || order.pending.front().ticket < other->pending.front().ticket;
}

}  // namespace

std::shared_ptr<Order> WorkQueue::join() {
    const std::lock_guard lock{mutex_};
    return orders_.emplace_back(std::make_shared<Order>());
}

void WorkQueue::leave(const std::shared_ptr<Order>& order) {
    const std::lock_guard lock{mutex_};
    order->drop_ranges();
    std::erase(orders_, order);
}

// Overdue twice running, so that a process that was merely stopped for a while gets to look at the device first.
template <typename Done>
void WorkQueue::wait_unless_hung(std::unique_lock<std::mutex>& lock, Done done) {
    bool was_overdue = false;
    while (!for_workers_.wait_for(lock, std::chrono::milliseconds{250}, [&] { return hung_ || done(); })) {
        const bool overdue = Clock::now() > deadline_;
        if (overdue && was_overdue) {
            hung_ = true;
            ++statistics_.errors;
            log::error("{}", hang_message(label_));
        }
        was_overdue = overdue;
    }
}

void WorkQueue::post(Order& order, Range range, std::optional<std::uint64_t> target, Caller call) {
    std::unique_lock lock{mutex_};
    if (range.count > 0 && !order.error) {
        order.pending.push_back({++last_ticket_, range, target});
        order.unfinished[last_ticket_] = order.range_size = range.count;
    }
    order.caller = call;
    order.wanted = false;
    changed_ = true;
    for_device_.notify_one();

    wait_unless_hung(lock, [&] { return may_return(order); });
    order.caller = Caller::away;
    if (hung_) {
        order.drop_ranges();
        throw Error{Status::device_failed, hang_message(label_)};
    }
    if (const std::optional<Error> error = std::exchange(order.error, std::nullopt)) throw Error{*error};
}

void WorkQueue::stir() {
    const std::lock_guard lock{mutex_};
    changed_ = true;
    for_device_.notify_one();
    for_workers_.notify_all();
}

bool WorkQueue::close() {
    std::unique_lock lock{mutex_};
    closed_ = true;
    for_device_.notify_one();
    wait_unless_hung(lock, [&] { return signed_off_; });
    return signed_off_;
}

const Order* WorkQueue::oldest_waiting() const {
    const Order* oldest = nullptr;
    for (const std::shared_ptr<Order>& order : orders_) {
        if (order->caller != Caller::away && !order->pending.empty() && older(*order, oldest)) oldest = order.get();
    }
    return oldest;
}

std::optional<Algorithm> WorkQueue::due_algorithm() {
    const std::lock_guard lock{mutex_};
    const Order* oldest = oldest_waiting();
    return oldest != nullptr ? std::optional{oldest->job->algorithm} : std::nullopt;
}

std::optional<Batch> WorkQueue::take(const Algorithm& algorithm, std::uint32_t capacity, std::size_t streams) {
    const std::lock_guard lock{mutex_};
    const auto runs = [&](const std::shared_ptr<Order>& order) {
        return order->job && order->job->algorithm == algorithm;
    };
    const auto workers = static_cast<std::uint64_t>(std::ranges::count_if(orders_, runs));
    const bool others_wait = std::ranges::any_of(
        orders_, [&](const std::shared_ptr<Order>& order) { return !runs(order) && order->caller != Caller::away; });

    // With small ranges, batches shrink so that the few ranges allowed in flight still occupy every stream.
    const auto batch_size = [&](const Order& order) {
        const std::uint64_t ranges = std::clamp<std::uint64_t>(most_ranges * workers / streams, 1, most_ranges);
        return std::min<std::uint64_t>(capacity, ranges * order.range_size);
    };

    std::shared_ptr<Order> chosen;
    for (const std::shared_ptr<Order>& order : orders_) {
        if (!runs(order) || order->pending.empty()) continue;
        const bool ready = others_wait || stalled(*order) || order->pending_nonces() >= batch_size(*order);
        if (ready && older(*order, chosen.get())) chosen = order;
    }
    if (chosen) return Batch{chosen, chosen->job, chosen->generation, chosen->cut(batch_size(*chosen))};

    for (const std::shared_ptr<Order>& order : orders_) {
        if (runs(order) && !std::exchange(order->wanted, true)) for_workers_.notify_all();
    }
    return std::nullopt;
}

bool WorkQueue::is_current(const Batch& batch) {
    const std::lock_guard lock{mutex_};
    return batch.generation == batch.order->generation;
}

void WorkQueue::deliver(const Batch& batch, std::span<const Result> results) {
    const std::lock_guard lock{mutex_};
    Order& order = *batch.order;
    if (batch.generation != order.generation) return;
    std::uint32_t first_slot = 0;
    for (const Piece& piece : batch.pieces) {
        for (; !results.empty() && results.front().slot - first_slot < piece.range.count;
             results = results.subspan(1)) {
            const auto& [slot, hash] = results.front();
            if (piece.wins(hash)) order.finds.push_back({{piece.range.first + (slot - first_slot), hash}, piece});
        }
        first_slot += static_cast<std::uint32_t>(piece.range.count);
        order.settle(piece);
        statistics_.hashes += piece.range.count;
    }
    ++statistics_.batches;
    for_workers_.notify_all();
}

void WorkQueue::put_back(const Batch& batch) {
    const std::lock_guard lock{mutex_};
    if (batch.generation != batch.order->generation) return;
    std::deque<Piece>& pending = batch.order->pending;
    pending.insert(pending.end(), batch.pieces.begin(), batch.pieces.end());
    std::ranges::stable_sort(pending, {}, &Piece::ticket);
}

void WorkQueue::fail(const Algorithm& algorithm, const Error& error) {
    const std::lock_guard lock{mutex_};
    for (const std::shared_ptr<Order>& order : orders_) {
        if (order->unfinished.empty() || order->job->algorithm != algorithm) continue;
        order->drop_ranges();
        order->error = error;
    }
    for_workers_.notify_all();
}

void WorkQueue::promise(Clock::time_point deadline) {
    const std::lock_guard lock{mutex_};
    deadline_ = deadline;
}

bool WorkQueue::rest(Clock::duration longest) {
    std::unique_lock lock{mutex_};
    for_device_.wait_for(lock, longest, [&] { return changed_ || closed_; });
    changed_ = false;
    return !closed_ && !hung_;
}

bool WorkQueue::hung() {
    const std::lock_guard lock{mutex_};
    return hung_;
}

void WorkQueue::sign_off() {
    const std::lock_guard lock{mutex_};
    signed_off_ = true;
    hung_ = hung_ || !closed_;  // Nobody will answer a caller now.
    for_workers_.notify_all();
}

}  // namespace cnocl
