#pragma once

#include <doctest/doctest.h>

#include <atomic>
#include <deque>
#include <map>
#include <thread>

#include "backend/shares/share_pool.hpp"
#include "tests/engine/fakes.hpp"

namespace cnocl::test {

enum class Claim { none, honest, false_one };

inline constexpr Settings wide{.intensity = 64, .worksize = 64, .unroll = 2, .fill_worksize = 32};

inline bool is_plainest(const Settings& settings) {
    return settings.interpreted;
}

/// A pool on fake cards. Their clocks stand still while the CPU works, unless it is held.
struct Verifying {
    explicit Verifying(std::size_t card_count = 1, unsigned cpu_threads = 0)
        : pool{open_cards(card_count), cpu_threads, [this](const Job& job) {
                   is_cpu_held.wait(true);
                   ++cpu_hashes;
                   return reference::hash(job);
               }} {}
    ~Verifying() { hold_cpu(false); }
    Verifying(const Verifying&) = delete;
    Verifying& operator=(const Verifying&) = delete;

    std::vector<EngineState*> open_cards(std::size_t count) {
        std::vector<EngineState*> states;
        while (states.size() < count) states.push_back(&cards.emplace_back(std::vector{wide, wide}).state);
        return states;
    }

    void hold_cpu(bool held) {
        is_cpu_held = held;
        is_cpu_held.notify_all();
    }

    Share next_share(Claim claim, const Job& job = tiny_job(1)) {
        Share share{added, job.with_nonce(static_cast<std::uint32_t>(added))};
        ++added;
        if (claim != Claim::none) share.claim = claim == Claim::honest ? reference::hash(share.job) : Hash{};
        return share;
    }

    void add(std::size_t count, Claim claim, const Job& job = tiny_job(1)) {
        for (std::size_t i = 0; i < count; ++i) pool.add(next_share(claim, job));
    }

    void step() {
        const SharePool::News news = pool.poll();
        for (const auto& [share, hash, error] : news.answers) {
            if (error) failures.push_back(*error);
            if (!error) REQUIRE(is_right.emplace(share.id, hash == reference::hash(share.job)).second);
        }
        for (const Doubt& each : news.doubts) doubt = each.joined(doubt);
        if (pool.is_cpu_busy() && !is_cpu_held) return std::this_thread::yield();
        for (FakeEngine& card : cards) card.step();
    }

    /// Returns how long it took until no more than `left` shares had no answer.
    Clock::duration finish(std::size_t left = 0) {
        const Clock::time_point start = now();
        for (; pool.size() > left; step()) {
            if (now() - start > 1h) throw std::logic_error{"the shares would wait for ever"};
        }
        return now() - start;
    }

    void hash(std::size_t count, Claim claim, const Job& job = tiny_job(1)) {
        add(count, claim, job);
        finish();
    }

    [[nodiscard]] Clock::time_point now() const {
        return cards.empty() ? Clock::time_point{} : cards.back().clock.now();
    }
    [[nodiscard]] FakeEngine& card() { return cards.front(); }

    [[nodiscard]] std::size_t right_answers() const {
        return static_cast<std::size_t>(std::ranges::count_if(is_right, [](const auto& each) { return each.second; }));
    }

    std::deque<FakeEngine> cards;
    std::atomic<bool> is_cpu_held = false;
    std::atomic<std::size_t> cpu_hashes = 0;
    SharePool pool;
    std::uint64_t added = 0;
    std::map<std::uint64_t, bool> is_right;  ///< By id.
    std::vector<Error> failures;
    std::optional<Doubt> doubt;
};

}  // namespace cnocl::test
