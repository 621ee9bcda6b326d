#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <random>
#include <tuple>
#include <vector>

#include "backend/engine/engine_state.hpp"
#include "backend/shares/card_trust.hpp"

namespace cnocl {

/// Hashes shares of any algorithms and heights on one card, and decides which of its hashes are believed.
///
/// A hash that equals the claim is its own proof, and only the CPU calls a share bad. A blob without a claim is
/// computed in two batches, one of them by the plainest kernel. It is believed if the two agree, the CPU has confirmed
/// a sample of both batches, and CardTrust allows it. For use by one thread.
class ShareHasher {
public:
    /// How many hashes of each batch the CPU confirms. A shorter list is confirmed whole.
    static constexpr std::size_t sample_size = 4;

    /// Where its findings go. These may call judge(), and nothing else here.
    struct Outlet {
        std::function<void(const SharedTask&, const Hash&, bool is_proved)> on_hash;
        std::function<void(const SharedTask&, bool is_urgent)> ask_cpu;
        std::function<void(const SharedTask&, const Error&)> on_failure;
        std::function<void(const Doubt&)> on_doubt;
    };

    /// The engine must outlive this.
    ShareHasher(EngineState& engine, Outlet outlet) : engine_{engine}, outlet_{std::move(outlet)} {}
    ~ShareHasher() { clear(); }
    ShareHasher(const ShareHasher&) = delete;
    ShareHasher& operator=(const ShareHasher&) = delete;

    void add(const SharedTask& task);

    /// The shares that the card has yet to finish, and how many it could use.
    [[nodiscard]] std::size_t size() const { return size_; }
    [[nodiscard]] std::size_t capacity() const { return 3 * list_size_; }
    [[nodiscard]] std::vector<SharedTask> tasks() const;

    /// False if the CPU would have to hash the algorithm's blobs that have no claim.
    [[nodiscard]] bool is_believed(const Algorithm& algorithm);

    /// Reports what the card has finished, and hands it the shares that were added. It never waits.
    void poll();

    /// For when a share has been proved. If the card has hashed it, that hash is judged.
    void judge(const SharedTask& task);

    /// Drops all shares, and forgets those that were answered.
    void clear();

    /// How many of the card's hashes were found wrong. Thread-safe.
    [[nodiscard]] std::uint32_t refuted() const { return refuted_; }

private:
    enum class Purpose {
        claim,      ///< One computation, to match a claim.
        retry,      ///< A second try at a claim, while it waits for the CPU.
        agreement,  ///< Two computations.
        unchecked,  ///< One computation, with the checks that mining has.
    };

    /// The algorithm's name, the height and the purpose, which all tasks of an order have in common.
    using Kind = std::tuple<std::string_view, std::uint64_t, Purpose>;

    /// One computation of an order's blobs: the one range of a worker of its own.
    struct List {
        WorkQueue::WorkerId worker = 0;
        std::vector<WorkQueue::Listed> hashes;  ///< In the order of the tasks, once all have come.
    };

    /// Tasks that the work queue has.
    struct Order {
        Purpose purpose = Purpose::claim;
        std::vector<SharedTask> tasks;
        std::uint64_t catches = 0;  ///< As CardTrust counted them when the order was posted.
        std::vector<List> lists;
        std::vector<SharedTask> sample;  ///< Of all the batches that its hashes came from.
    };

    /// A hash of the card's that waits for judge().
    struct Evidence {
        Hash hash{};
        std::uint64_t catches = 0;
        bool by_both_kernels = false;
    };

    [[nodiscard]] CardTrust& trust(const SharedTask& task) { return trust_[task->share.job.algorithm.name]; }
    void enqueue(const SharedTask& task, Purpose purpose);
    void size_lists_for(const Algorithm& algorithm);
    void notice_other_catches();
    void enqueue_retries();
    void post_waiting();
    void post(Purpose purpose, std::vector<SharedTask> tasks);
    [[nodiscard]] bool advance(Order& order);
    [[nodiscard]] bool collect(Order& order);
    void settle_claims(const Order& order);
    [[nodiscard]] bool settle_agreement(Order& order);
    void take_sample(Order& order);
    void refer_to_cpu(const SharedTask& task, const Evidence& evidence);
    void note_wrong_hash(const SharedTask& task, const Evidence& evidence);
    void note_catch(CardTrust& caught, bool by_both_kernels);

    EngineState& engine_;
    const Outlet outlet_;
    std::map<std::string_view, CardTrust> trust_;  ///< By the algorithm's name.
    std::uint64_t doubts_seen_ = engine_.statistics.get().doubts;
    std::map<Kind, std::vector<SharedTask>> waiting_;
    Kind last_posted_;
    Clock::time_point posted_at_;
    std::list<Order> orders_;  ///< Oldest first.
    std::size_t size_ = 0;
    std::size_t list_size_ = 1;         ///< The hashes that the latest plan holds.
    std::deque<SharedTask> unmatched_;  ///< Claims that may get a second try.
    Clock::time_point retried_at_ = engine_.now();
    std::map<SharedTask, Evidence> evidence_;
    std::map<std::uint64_t, std::vector<SharedTask>> samples_;  ///< Of the latest batches, by their numbers.
    std::minstd_rand random_{1};
    std::atomic<std::uint32_t> refuted_ = 0;
};

}  // namespace cnocl
