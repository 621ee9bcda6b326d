#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "backend/engine/share_hasher.hpp"
#include "backend/mining/open_card.hpp"

namespace cnocl::cli {

/// Shares out blobs among cards, each of which takes what it has room for. A share that one card cannot hash goes on to
/// the next, and fails only when all have tried.
class SharePool {
public:
    /// add() waits while so many shares have no answer.
    static constexpr std::size_t most_waiting = 65536;

    /// The listener is called on the cards' threads, and perhaps on several at once.
    SharePool(const std::vector<OpenCard>& cards, ShareHasher::Listener listener);

    /// Drops the shares that have no answer yet.
    ~SharePool();
    SharePool(const SharePool&) = delete;
    SharePool& operator=(const SharePool&) = delete;

    /// These two throw what the listener has thrown.
    void add(Share share);
    void wait_for_all();

private:
    struct Lane {
        /// False while the card is too hot or rests after a failure. New shares then go to another, if there is one.
        [[nodiscard]] bool is_available() const;

        OpenCard card;
        std::deque<Share> handed_on;  ///< By the card before it.
        Clock::time_point rests_until;
        std::thread thread;
    };

    void serve(std::size_t index) noexcept;
    [[nodiscard]] bool take_shares(Lane& lane, ShareHasher& hasher);
    [[nodiscard]] bool hand_on(std::size_t index, const Share& share, const Error& error);
    void count_answer(const Share& share);
    void wait_until_fewer_than(std::size_t count, std::unique_lock<std::mutex>& lock);

    const ShareHasher::Listener listener_;
    std::mutex mutex_;
    std::condition_variable for_cards_;
    std::condition_variable for_caller_;
    std::deque<Lane> lanes_;
    std::deque<Share> fresh_;
    std::map<std::uint64_t, std::size_t> failures_;  ///< How many cards have failed at a share, by its id.
    std::size_t unanswered_ = 0;
    std::exception_ptr thrown_;
    bool is_closing_ = false;
};

}  // namespace cnocl::cli
