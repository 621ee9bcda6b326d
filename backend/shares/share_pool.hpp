#pragma once

#include <deque>
#include <map>
#include <vector>

#include "backend/reference/hash.hpp"
#include "backend/shares/cpu_workers.hpp"
#include "backend/shares/share_hasher.hpp"

namespace cnocl {

/// Gives the CPU the shares that it can keep up with, and the cards the rest. The shares of a card that is down are
/// offered to the others too, and an idle CPU takes any that a card still has. For use by one thread, but for wake().
class SharePool {
public:
    struct Answer {
        Share share;
        Hash hash{};
        std::optional<Error> error;  ///< If nothing could hash the share.
    };

    struct News {
        std::vector<Answer> answers;
        std::vector<Doubt> doubts;  ///< Of these answers or earlier ones.
    };

    /// The engines must outlive this. With no `cpu_threads`, the CPU only settles what the cards cannot prove.
    SharePool(const std::vector<EngineState*>& cards, unsigned cpu_threads,
              CpuWorkers::HashFunction cpu_hash = reference::hash);

    void add(Share share);

    /// The shares without an answer, and how many the cards could have in hand.
    [[nodiscard]] std::size_t size() const { return unanswered_.size(); }
    [[nodiscard]] std::size_t capacity() const;

    /// Moves all shares on. It never waits.
    [[nodiscard]] News poll();

    /// Sleeps until poll() may have more to do, or until wake().
    void wait();
    void wake() { wakeup_.notify(); }

    [[nodiscard]] bool is_cpu_busy() const { return !cpu_.empty(); }

    /// Drops all shares, and forgets the answers and the cards' failures. What is known of wrong hashes stays.
    void clear();

    /// Since it was made: shares that got their hash, and the cards' hashes that were wrong. Thread-safe.
    [[nodiscard]] std::uint64_t finished() const { return finished_; }
    [[nodiscard]] std::uint32_t refuted() const;

private:
    using Tasks = std::deque<SharedTask>;

    struct Lane {
        Lane(EngineState& state, SharePool& pool);

        [[nodiscard]] bool is_up() const { return !is_down(engine.card.state()); }

        /// Why the card gets no shares of this algorithm at present, if it gets none.
        [[nodiscard]] std::optional<Error> refusal(const Algorithm& algorithm) const;

        EngineState& engine;
        ShareHasher hasher;
        std::map<std::string_view, std::pair<Clock::time_point, Error>> failures;  ///< The latest of each algorithm.
        bool has_offered_shares = false;  ///< To the others, since it went down.
    };

    void enqueue(const SharedTask& task);
    void take_hash(const SharedTask& task, const Hash& hash, bool is_proved);
    void answer(const SharedTask& task, const Hash& hash, std::optional<Error> error = std::nullopt);
    void ask_cpu(const SharedTask& task, Tasks& queue);
    void feed_cpu(Tasks& queue);
    void feed_cpu_fresh_shares();
    void feed_idle_cpu();
    void feed_cards(Tasks& queue);
    void offer_shares_of(Lane& lane);

    const bool cpu_takes_fresh_shares_;
    os::Wakeup wakeup_;
    CpuWorkers cpu_;
    std::deque<Lane> lanes_;
    std::map<std::uint64_t, SharedTask> unanswered_;  ///< By their numbers.
    std::uint64_t added_ = 0;

    /// Shares that nobody has, by the algorithm's name and whether they need a card that is believed.
    std::map<std::pair<std::string_view, bool>, Tasks> fresh_;
    Tasks urgent_;    ///< For the CPU: whole batches wait for these.
    Tasks disputed_;  ///< For the CPU: most of these are bad, so they come last.
    News news_;
    std::atomic<std::uint64_t> finished_ = 0;
};

}  // namespace cnocl
