#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "backend/engine/plan_table.hpp"
#include "backend/engine/recovery.hpp"
#include "backend/engine/scheduler.hpp"

namespace cnocl {

/// What the engine does when a device fails or computes wrongly.
enum class OnFault {
    recover,  ///< Redo the work in a new context, with less memory or a plainer kernel; stop only if all fails.
    stop,     ///< Report the first fault, as a tuner or a checker wants.
};

/// All that the workers and the device's thread share. Each part is thread-safe.
struct EngineState {
    EngineState(const opencl::Description& described, Planner planner, const TimeSource& clock)
        : device{described}, now{clock}, queue{label(device), now}, plans{label(device), std::move(planner)} {}

    const opencl::Description device;
    const TimeSource now;
    WorkQueue queue;
    PlanTable plans;
    SharedStatistics statistics;
};

/// The work of the device's thread, the only one that calls the driver apart from builds. It runs the plan of the
/// algorithm that is due, changes over when that is another, and recovers from faults.
class DeviceLoop {
public:
    DeviceLoop(EngineState& state, std::unique_ptr<Driver> driver, OnFault on_fault);

    /// Does what can be done now, and returns how long the thread may sleep.
    [[nodiscard]] Clock::duration step();

    /// Call until it is true: ends the work, and then frees all that the device holds.
    [[nodiscard]] bool shut_down();

private:
    void mine();
    [[nodiscard]] SharedPlan plan_for(const Algorithm& algorithm);
    void change_over(const Algorithm& algorithm, const SharedPlan& plan);
    void note_fault(const Error& fault);
    void recover(const Error& fault);
    void log_status();

    EngineState& state_;
    std::unique_ptr<Driver> driver_;
    OnFault on_fault_;
    Scheduler scheduler_;
    Algorithm algorithm_;
    SharedPlan plan_;                                  ///< That the scheduler runs for that algorithm, if any.
    std::map<std::string_view, Recovery> recoveries_;  ///< For the algorithms that have failed, by name.
    std::optional<Error> fault_;                       ///< That waits for the last launches to end.
    Clock::time_point paused_until_;
    Clock::time_point logged_at_ = state_.now();
    std::uint64_t logged_hashes_ = 0;
};

}  // namespace cnocl
