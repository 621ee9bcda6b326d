#pragma once

#include <memory>
#include <thread>

#include "backend/engine/statistics.hpp"
#include "backend/plan/device_selection.hpp"

namespace cnocl {

class WorkQueue;

/// What the engine does when a device fails or computes wrongly.
enum class OnFault {
    recover,  ///< Redo the work, rebuild the context, use less memory or the plainest kernel; stop only if all fails.
    stop,     ///< Report the first fault, as a tuner or a checker wants.
};

/// Runs one device: its streams, its memory and the one thread that feeds them. Workers share it.
/// It touches the device only once there is work, and its destructor returns even if the driver hangs.
class Engine {
public:
    explicit Engine(const Card& card, OnFault on_fault = OnFault::recover);
    ~Engine();
    Engine(const Engine&) = delete;
    Engine& operator=(const Engine&) = delete;

    /// Thread-safe.
    [[nodiscard]] Statistics statistics() const;

private:
    friend class Worker;
    std::shared_ptr<WorkQueue> work_queue_;
    std::thread thread_;
};

}  // namespace cnocl
