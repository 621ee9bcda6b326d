#include "backend/shares/cpu_workers.hpp"

#include <algorithm>

namespace cnocl {

unsigned CpuWorkers::usual_threads() {
    return std::max(std::thread::hardware_concurrency() / 2, 1U);
}

CpuWorkers::~CpuWorkers() {
    {
        const std::scoped_lock lock{mutex_};
        is_closing_ = true;
    }
    changed_.notify_all();
    for (std::thread& thread : threads_) thread.join();
}

void CpuWorkers::add(SharedTask task) {
    if (threads_.size() <= held_ && threads_.size() < most_threads_) threads_.emplace_back(&CpuWorkers::work, this);
    const std::scoped_lock lock{mutex_};
    waiting_.push_back(std::move(task));
    ++held_;
    changed_.notify_one();
}

std::vector<std::pair<SharedTask, Hash>> CpuWorkers::collect() {
    const std::scoped_lock lock{mutex_};
    held_ -= static_cast<unsigned>(finished_.size());
    std::vector<std::pair<SharedTask, Hash>> hashes;
    for (auto& [task, hash] : std::exchange(finished_, {})) hashes.emplace_back(task, hash.get());
    return hashes;
}

void CpuWorkers::work() {
    std::unique_lock lock{mutex_};
    while (true) {
        changed_.wait(lock, [this] { return is_closing_ || !waiting_.empty(); });
        if (is_closing_) return;
        const SharedTask task = std::move(waiting_.front());
        waiting_.pop_front();
        lock.unlock();
        std::packaged_task<Hash(const Job&)> compute{hash_};  // It keeps an exception for collect().
        compute(task->share.job);
        lock.lock();
        finished_.emplace_back(task, compute.get_future());
        owner_.notify();
    }
}

}  // namespace cnocl
