#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "backend/engine/engine_state.hpp"

namespace cnocl {

/// A blob to hash as it is. It must have passed check_hashable().
struct Share {
    std::uint64_t id = 0;  ///< The caller's own.
    Job job;
    std::optional<Hash> claim;
    bool is_checked = true;  ///< Without this and a claim, one computation is enough.
};

/// Hashes shares of any algorithms and heights on one card, and proves each hash. For use by one thread.
///
/// A hash that equals the claim is its own proof. Any other share is hashed in two different slots, and the CPU settles
/// a disagreement. A faulty card can also spoil both alike, so each wrong hash has the CPU confirm some agreements too.
/// Once the card has given the same wrong hash twice, the CPU confirms every agreement.
class ShareHasher {
public:
    /// Where answers go. If one of these throws, only clear() may follow.
    struct Listener {
        std::function<void(const Share&, const Hash&)> on_hash;
        std::function<void(const Share&, const Error&)> on_failure;
    };

    /// The engine must outlive this.
    explicit ShareHasher(EngineState& engine) : engine_{engine} {}
    ~ShareHasher() { clear(); }
    ShareHasher(const ShareHasher&) = delete;
    ShareHasher& operator=(const ShareHasher&) = delete;

    void add(Share share);

    /// Whether the card could use more shares than it has.
    [[nodiscard]] bool has_room() const { return unanswered_ < 3 * list_size_; }
    [[nodiscard]] bool empty() const { return unanswered_ == 0; }

    /// Hands the card the shares that were added, waits at most `longest`, and answers those that are settled.
    void poll(Clock::duration longest, const Listener& listener);

    /// Drops all shares unanswered.
    void clear();

    /// Since it was made: shares that got their hash, and the card's hashes that were wrong. Thread-safe.
    [[nodiscard]] std::uint64_t finished() const { return finished_; }
    [[nodiscard]] std::uint32_t refuted() const { return refuted_; }

private:
    struct Task {
        Share share;
        std::vector<Result> results;
    };

    /// Tasks that the work queue has, as the one range of a worker of their own.
    struct List {
        WorkQueue::WorkerId worker = 0;
        Proof proof = Proof::none;
        std::uint64_t doubts = 0;  ///< The card's, when the list was posted.
        std::vector<Task> tasks;
    };

    /// The algorithm's name, the height and the proof, which all tasks of a list have in common.
    using Kind = std::tuple<std::string_view, std::uint64_t, Proof>;

    void enqueue(Task task, Proof proof);
    void size_lists_for(const Algorithm& algorithm);
    void post_waiting();
    void post(Proof proof, std::vector<Task> tasks);
    [[nodiscard]] bool collect(List& list, Clock::duration longest, const Listener& listener);
    void settle(List& list, const Listener& listener);
    void answer(const Task& task, const Hash& hash, const Listener& listener);

    EngineState& engine_;
    std::map<Kind, std::vector<Task>> waiting_;
    Kind last_posted_;
    std::list<List> lists_;  ///< Oldest first.
    std::size_t unanswered_ = 0;
    std::size_t list_size_ = 1;  ///< The hashes that the latest plan holds.
    std::uint64_t doubts_seen_ = 0;
    std::uint64_t owed_to_cpu_ = 0;  ///< Agreements that it has yet to confirm.
    std::atomic<std::uint64_t> finished_ = 0;
    std::atomic<std::uint32_t> refuted_ = 0;
};

}  // namespace cnocl
