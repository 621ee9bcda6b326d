#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "backend/shares/share.hpp"
#include "support/wakeup.hpp"

namespace cnocl {

/// Hashes shares on the CPU, in the order given. Its threads start as they are needed. For use by one thread.
class CpuWorkers {
public:
    using HashFunction = std::function<Hash(const Job&)>;

    /// Half of the cores, and at least one.
    [[nodiscard]] static unsigned usual_threads();

    /// `owner` is woken by each hash.
    CpuWorkers(unsigned threads, HashFunction hash, os::Wakeup& owner)
        : most_threads_{threads}, hash_{std::move(hash)}, owner_{owner} {}
    ~CpuWorkers();
    CpuWorkers(const CpuWorkers&) = delete;
    CpuWorkers& operator=(const CpuWorkers&) = delete;

    /// Each thread has one share in hand and the next one ready. Any more would only wait longer.
    [[nodiscard]] bool has_room() const { return held_ < 2 * most_threads_; }
    [[nodiscard]] bool has_idle_thread() const { return held_ < most_threads_; }
    [[nodiscard]] bool empty() const { return held_ == 0; }

    void add(SharedTask task);

    /// The hashes that are finished. Throws what computing one has thrown.
    [[nodiscard]] std::vector<std::pair<SharedTask, Hash>> collect();

private:
    void work();

    const unsigned most_threads_;
    const HashFunction hash_;
    os::Wakeup& owner_;
    unsigned held_ = 0;  ///< Added and not yet collected.
    std::vector<std::thread> threads_;

    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<SharedTask> waiting_;
    std::vector<std::pair<SharedTask, std::future<Hash>>> finished_;
    bool is_closing_ = false;
};

}  // namespace cnocl
