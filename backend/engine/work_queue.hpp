#pragma once

#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "backend/engine/order.hpp"
#include "backend/engine/statistics.hpp"
#include "support/clock.hpp"

namespace cnocl {

/// Where workers post ranges and the device's thread takes them as batches. All that those threads share is here,
/// under one lock, and nothing here calls the driver: so a worker can still notice that the driver hangs.
class WorkQueue {
public:
    explicit WorkQueue(std::string device_label) : label_{std::move(device_label)} {}

    [[nodiscard]] const std::string& label() const { return label_; }

    // The workers' side.

    [[nodiscard]] std::shared_ptr<Order> join();
    void leave(const std::shared_ptr<Order>& order);

    /// Posts a range, unless it is empty, and blocks for as long as the kind of call asks.
    void post(Order& order, Range range, std::optional<std::uint64_t> target, Order::Caller call);

    /// Runs `change` on an order or on the statistics under the lock, and returns its result.
    template <typename Change>
    auto locked(Change change) {
        const std::lock_guard lock{mutex_};
        return change(statistics_);
    }

    /// Has everyone look at the orders again.
    void stir();

    /// Tells the device's thread to end. False if it is stuck in the driver and must be left behind.
    [[nodiscard]] bool close();

    // The device's side.

    /// The algorithm of the oldest range that a caller is waiting for.
    [[nodiscard]] std::optional<Algorithm> due_algorithm();

    /// At most `capacity` nonces for a free stream, one of `streams`. If no order has enough, their callers return
    /// to fetch more.
    [[nodiscard]] std::optional<Batch> take(const Algorithm& algorithm, std::uint32_t capacity, std::size_t streams);

    /// Whether the batch's ranges are still wanted.
    [[nodiscard]] bool is_current(const Batch& batch);

    /// The results rise by slot, and the batch's nonces lie in the slots in order. They are dropped if they are no
    /// longer wanted.
    void deliver(const Batch& batch, std::span<const Result> results);

    /// Returns an unfinished batch's nonces to its order.
    void put_back(const Batch& batch);

    /// Gives up on every order for this algorithm.
    void fail(const Algorithm& algorithm, const Error& error);

    /// The device's thread will be back by `deadline`; after that the device counts as hung.
    void promise(Clock::time_point deadline);

    /// Sleeps until an order changes, at most for `longest`. False once the queue is closed.
    [[nodiscard]] bool rest(Clock::duration longest);

    [[nodiscard]] bool hung();
    void sign_off();

private:
    template <typename Done>
    void wait_unless_hung(std::unique_lock<std::mutex>& lock, Done done);
    [[nodiscard]] const Order* oldest_waiting() const;

    const std::string label_;
    std::mutex mutex_;
    std::condition_variable for_workers_;
    std::condition_variable for_device_;
    std::vector<std::shared_ptr<Order>> orders_;
    Statistics statistics_;
    std::uint64_t last_ticket_ = 0;
    Clock::time_point deadline_ = Clock::time_point::max();
    bool changed_ = false;
    bool closed_ = false;
    bool hung_ = false;
    bool signed_off_ = false;
};

}  // namespace cnocl
