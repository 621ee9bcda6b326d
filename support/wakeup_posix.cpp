#include <condition_variable>
#include <mutex>

#include "support/wakeup.hpp"

namespace cnocl::os {

struct Wakeup::Parts {
    std::mutex mutex;
    std::condition_variable changed;
    bool notified = false;
};

Wakeup::Wakeup() : parts_{std::make_unique<Parts>()} {}

Wakeup::~Wakeup() = default;

void Wakeup::notify() {
    const std::scoped_lock lock{parts_->mutex};
    parts_->notified = true;
    parts_->changed.notify_one();
}

void Wakeup::wait_for(Clock::duration longest) {
    std::unique_lock lock{parts_->mutex};
    parts_->changed.wait_for(lock, longest, [this] { return parts_->notified; });
    parts_->notified = false;
}

}  // namespace cnocl::os
