#include "cli/share_pool.hpp"

#include <algorithm>
#include <utility>

namespace cnocl::cli {
namespace {

using namespace std::chrono_literals;

/// How long a share may wait to be noticed by a card that is at work.
constexpr auto poll_period = 2ms;

/// A card that has failed leaves new shares to the others for this long.
constexpr auto rest_after_failure = 30s;

}  // namespace

bool SharePool::Lane::is_available() const {
    return Clock::now() >= rests_until && card.engine->state()->card.state() != CardState::cooling;
}

SharePool::SharePool(const std::vector<OpenCard>& cards, ShareHasher::Listener listener)
    : listener_{std::move(listener)} {
    for (const OpenCard& card : cards) lanes_.push_back({card});
    for (std::size_t i = 0; i < lanes_.size(); ++i) lanes_[i].thread = std::thread{&SharePool::serve, this, i};
}

SharePool::~SharePool() {
    {
        const std::scoped_lock lock{mutex_};
        is_closing_ = true;
    }
    for_cards_.notify_all();
    for (Lane& lane : lanes_) lane.thread.join();
}

void SharePool::wait_until_fewer_than(std::size_t count, std::unique_lock<std::mutex>& lock) {
    for_caller_.wait(lock, [&] { return unanswered_ < count || thrown_; });
    if (thrown_) std::rethrow_exception(thrown_);
}

void SharePool::add(Share share) {
    std::unique_lock lock{mutex_};
    wait_until_fewer_than(most_waiting, lock);
    fresh_.push_back(std::move(share));
    ++unanswered_;
    for_cards_.notify_all();
}

void SharePool::wait_for_all() {
    std::unique_lock lock{mutex_};
    wait_until_fewer_than(1, lock);
}

void SharePool::serve(std::size_t index) noexcept {
    try {
        const ShareHasher::Listener own{[&](const Share& share, const Hash& hash) {
                                            listener_.on_hash(share, hash);
                                            count_answer(share);
                                        },
                                        [&](const Share& share, const Error& error) {
                                            if (hand_on(index, share, error)) return;
                                            listener_.on_failure(share, error);
                                            count_answer(share);
                                        }};
        ShareHasher hasher{*lanes_[index].card.engine->state()};
        while (take_shares(lanes_[index], hasher)) hasher.poll(poll_period, own);
    } catch (...) {
        const std::scoped_lock lock{mutex_};
        if (!thrown_) thrown_ = std::current_exception();
        for_caller_.notify_all();
    }
}

/// Waits until the card has work. False if the pool is closing.
bool SharePool::take_shares(Lane& lane, ShareHasher& hasher) {
    std::unique_lock lock{mutex_};
    while (!is_closing_) {
        for (Share& share : std::exchange(lane.handed_on, {})) hasher.add(std::move(share));
        const bool is_stuck = !hasher.empty() && is_down(lane.card.engine->state()->card.state());
        const bool takes_more = !is_stuck && (lane.is_available() || std::ranges::none_of(lanes_, &Lane::is_available));
        const std::size_t left_to_others = fresh_.size() * (lanes_.size() - 1) / lanes_.size();
        for (; takes_more && fresh_.size() > left_to_others && hasher.has_room(); fresh_.pop_front()) {
            hasher.add(std::move(fresh_.front()));
        }
        if (!hasher.empty()) return true;
        for_cards_.wait_for(lock, 1s);
    }
    return false;
}

/// False if every card has tried the share.
bool SharePool::hand_on(std::size_t index, const Share& share, const Error& error) {
    const std::scoped_lock lock{mutex_};
    if (++failures_[share.id] == lanes_.size()) return false;
    if (error.status() != Status::bad_input) lanes_[index].rests_until = Clock::now() + rest_after_failure;
    lanes_[(index + 1) % lanes_.size()].handed_on.push_back(share);
    for_cards_.notify_all();
    return true;
}

void SharePool::count_answer(const Share& share) {
    const std::scoped_lock lock{mutex_};
    failures_.erase(share.id);
    --unanswered_;
    for_caller_.notify_all();
}

}  // namespace cnocl::cli
