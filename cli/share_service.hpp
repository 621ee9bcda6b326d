#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "backend/mining/open_card.hpp"
#include "backend/shares/share_pool.hpp"

namespace cnocl::cli {

/// Runs a SharePool on a thread of its own, so that a command goes on reading while its answers wait to be printed.
/// A share's id is the number of its line.
class ShareService {
public:
    using OnAnswers = std::function<void(const std::vector<SharePool::Answer>&)>;

    /// add() and refuse() wait while so many lines have no answer.
    static constexpr std::size_t most_waiting = 65536;

    ShareService(std::vector<OpenCard> cards, unsigned cpu_threads, OnAnswers on_answers);

    /// Drops the shares that have no answer yet.
    ~ShareService();
    ShareService(const ShareService&) = delete;
    ShareService& operator=(const ShareService&) = delete;

    // These throw what `on_answers` has thrown.

    void add(Share share) { post({std::move(share)}); }

    /// Has a line answered with this error.
    void refuse(std::uint64_t line, const Error& error) { post({.share = {line}, .error = error}); }

    void wait_for_all();

    /// Waits for all. Then throws Error (wrong_result), naming the lines, if any answers have fallen into doubt.
    void finish();

private:
    void post(SharePool::Answer line);
    void serve() noexcept;
    [[nodiscard]] bool serve_once();
    void wait_until_fewer_than(std::size_t count, std::unique_lock<std::mutex>& lock);

    const std::vector<OpenCard> cards_;
    const OnAnswers on_answers_;
    SharePool pool_;

    std::mutex mutex_;
    std::condition_variable answered_;
    std::vector<SharePool::Answer> inbox_;  ///< Those without an error have yet to be hashed.
    std::size_t unanswered_ = 0;
    std::optional<Doubt> doubt_;
    std::exception_ptr thrown_;
    bool is_closing_ = false;
    std::thread thread_{&ShareService::serve, this};
};

}  // namespace cnocl::cli
