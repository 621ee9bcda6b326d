#pragma once

#include <functional>
#include <memory>
#include <thread>

#include "support/clock.hpp"

namespace cnocl {

/// Runs a task again and again on a thread of its own, so that a disk or a sensor that is stuck holds up nothing else.
/// The task must own all that it uses, since it is left behind if it is stuck when this object goes.
class Periodic {
public:
    /// The first run comes after one period. What the task throws is logged, but only once in a row.
    Periodic(Clock::duration period, std::function<void()> task);
    ~Periodic();
    Periodic(const Periodic&) = delete;
    Periodic& operator=(const Periodic&) = delete;

    /// Has the task run now, and waits until it has, but no longer than `longest`.
    void run_now(Clock::duration longest);

private:
    struct Shared;
    std::shared_ptr<Shared> shared_;
    std::thread thread_;
};

}  // namespace cnocl
