#include "support/periodic.hpp"

#include <condition_variable>
#include <mutex>
#include <string>
#include <utility>

#include "support/log.hpp"

namespace cnocl {

struct Periodic::Shared {
    void run(Clock::duration period, const std::function<void()>& task) {
        std::string told;
        std::unique_lock lock{mutex};
        while (true) {
            changed.wait_for(lock, period, [&] { return closing || requests != served; });
            if (closing) break;
            const unsigned serving = requests;
            lock.unlock();
            try {
                task();
                told.clear();
            } catch (const std::exception& error) {
                if (std::exchange(told, error.what()) != error.what()) log::write(log::Level::warning, told);
            }
            lock.lock();
            served = serving;
            changed.notify_all();
        }
        ended = true;
        changed.notify_all();
    }

    std::mutex mutex;
    std::condition_variable changed;
    unsigned requests = 0;
    unsigned served = 0;
    bool closing = false;
    bool ended = false;
};

Periodic::Periodic(Clock::duration period, std::function<void()> task)
    : shared_{std::make_shared<Shared>()}, thread_{&Shared::run, shared_, period, std::move(task)} {}

Periodic::~Periodic() {
    std::unique_lock lock{shared_->mutex};
    shared_->closing = true;
    shared_->changed.notify_all();
    const bool ended = shared_->changed.wait_for(lock, std::chrono::seconds{1}, [&] { return shared_->ended; });
    lock.unlock();
    ended ? thread_.join() : thread_.detach();
}

void Periodic::run_now(Clock::duration longest) {
    std::unique_lock lock{shared_->mutex};
    const unsigned request = ++shared_->requests;
    shared_->changed.notify_all();
    shared_->changed.wait_for(lock, longest, [&] { return shared_->served >= request; });
}

}  // namespace cnocl
