#pragma once

#include <memory>

#include "support/clock.hpp"

namespace cnocl::os {

/// Lets one thread sleep until another wakes it, or for a precise time. On Windows the standard library's waits end
/// only on a tick of 15.6 ms, and its sleeps of under a millisecond do not sleep at all.
class Wakeup {
public:
    Wakeup();
    ~Wakeup();
    Wakeup(const Wakeup&) = delete;
    Wakeup& operator=(const Wakeup&) = delete;

    /// Ends the wait that is under way, or else the next one.
    void notify();

    void wait_for(Clock::duration longest);

private:
    struct Parts;
    std::unique_ptr<Parts> parts_;
};

inline void sleep_for(Clock::duration time) {
    Wakeup{}.wait_for(time);
}

}  // namespace cnocl::os
