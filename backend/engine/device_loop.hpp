#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "backend/engine/duty_cycle.hpp"
#include "backend/engine/plan_table.hpp"
#include "backend/engine/recovery.hpp"
#include "backend/engine/scheduler.hpp"

namespace cnocl {

/// What the engine does when a device fails or computes wrongly.
enum class OnFault {
    recover,  ///< Redo the work in a new context, with less memory or a plainer kernel; see Recovery.
    stop,     ///< Report the first fault, as a tuner or a checker wants.
};

/// All that the workers and the device's thread share. Each part is thread-safe.
struct EngineState {
    EngineState(const opencl::Description& described, Planner planner, const TimeSource& clock)
        : device{described}, now{clock}, queue{label(device), now}, plans{label(device), std::move(planner)} {}

    /// The statistics, with a hang that the device's thread is in no state to report.
    [[nodiscard]] Statistics snapshot();

    const opencl::Description device;
    const TimeSource now;
    WorkQueue queue;
    PlanTable plans;
    SharedStatistics statistics;
    std::atomic<bool> too_hot = false;  ///< Nothing is launched while this is set.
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
    void cool_down();
    [[nodiscard]] SharedPlan plan_for(const Algorithm& algorithm);
    [[nodiscard]] bool waits_for_kernels(const Algorithm& algorithm, const Plan& plan);
    void change_over(const Algorithm& algorithm, const SharedPlan& plan);
    [[nodiscard]] Recovery& recovery();
    void note_fault(const Error& fault);
    [[nodiscard]] bool drop_context();
    void recover(const Error& fault);
    [[nodiscard]] CardState find_state(const Statistics& totals) const;
    void publish_state();
    void log_status();

    EngineState& state_;
    std::unique_ptr<Driver> driver_;
    OnFault on_fault_;
    Scheduler scheduler_;
    DutyCycle duty_cycle_;
    Algorithm algorithm_;
    SharedPlan plan_;                                  ///< That the scheduler runs for that algorithm, if any.
    std::map<std::string_view, Recovery> recoveries_;  ///< By the algorithm's name.
    std::optional<Error> fault_;                       ///< That waits for the last launches to end.
    Clock::time_point paused_until_;
    bool turned_off_ = false;           ///< By the config, for the algorithm that is due.
    std::optional<CardState> trouble_;  ///< Recovering or lost, from a fault until the next batch is finished.
    std::uint64_t batches_at_fault_ = 0;
    Clock::time_point busy_at_ = state_.now();  ///< When the device last had a batch.
    Clock::time_point cool_at_ = state_.now();  ///< When it was last not too hot.
    bool was_idle_ = true;
    Clock::time_point logged_at_ = state_.now();
    std::uint64_t logged_hashes_ = 0;
};

}  // namespace cnocl
