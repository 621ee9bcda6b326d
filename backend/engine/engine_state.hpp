#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "backend/engine/card_state.hpp"
#include "backend/engine/plan_table.hpp"
#include "backend/engine/sensor_watch.hpp"
#include "backend/engine/trial.hpp"
#include "backend/engine/watchdog.hpp"
#include "backend/engine/work_queue.hpp"

namespace cnocl {

/// All that the device's thread shares with the workers and others. Thread-safe.
class EngineState {
public:
    EngineState(opencl::Description described, std::shared_ptr<PlanTable> table,
                std::shared_ptr<const RecentReadings> readings, TimeSource clock);

    /// For a worker that has found a wrong hash. It is counted, every worker is told, and the device's thread will
    /// treat it as it treats one that it has found itself.
    void report_wrong_hash();

    /// Counts a fault against the card. A wrong hash is told to every worker.
    void count_fault(Status status);

    /// For a call during which Statistics::doubts has risen.
    [[nodiscard]] Error doubt() const;

    /// Has the card mine with these streams in place of its own, as soon as their kernels are built. The trial before
    /// goes on until then. Throws as PlanTable::get() does.
    [[nodiscard]] std::shared_ptr<const PlanTrial> try_plan(const Algorithm& algorithm, std::vector<StreamPlan> streams,
                                                            double lap_seconds);

    /// Brings the card's own plan back.
    void end_trials() { set_trial(nullptr); }

    // The device's side.

    /// Whether a worker has reported a wrong hash since the last call.
    [[nodiscard]] bool take_wrong_hash() { return wrong_hash_.exchange(false); }

    /// The latest from try_plan(), or null.
    [[nodiscard]] std::shared_ptr<PlanTrial> wanted_trial();

    const opencl::Description device;
    const TimeSource now;
    const std::shared_ptr<PlanTable> plans;
    const std::shared_ptr<const RecentReadings> sensors;
    std::atomic<bool> is_at_rest = true;  ///< The card holds nothing of ours, and the driver has nothing to do.
    CardStateMachine card;
    SharedStatistics statistics;
    os::Wakeup wakeup;  ///< Of the device's thread.
    WorkQueue queue{card, wakeup, now};
    Watchdog watchdog{label(device), card, queue, statistics, now};

private:
    void set_trial(std::shared_ptr<PlanTrial> trial);

    std::atomic<bool> wrong_hash_ = false;
    std::mutex mutex_;
    std::shared_ptr<PlanTrial> trial_;
};

}  // namespace cnocl
