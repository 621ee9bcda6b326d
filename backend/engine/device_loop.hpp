#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string_view>

#include "backend/engine/duty_cycle.hpp"
#include "backend/engine/engine_state.hpp"
#include "backend/engine/heat_guard.hpp"
#include "backend/engine/recovery.hpp"
#include "backend/engine/scheduler.hpp"

namespace cnocl {

/// What the engine does when a device fails or computes wrongly.
enum class OnFault {
    recover,  ///< Redo the work in a new context, with less memory or a plainer kernel; see Recovery.
    stop,     ///< Report the first fault, as a tuner or a checker wants.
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
    /// A plan for the scheduler.
    struct Run {
        [[nodiscard]] bool is_for(const Algorithm& wanted, const Plan& plan) const;

        Algorithm algorithm;
        std::vector<Settings> asked;  ///< The plan's settings.
        SharedPlan tested;            ///< The plan without the features that fail on this card.
        bool is_spread = false;
        Plan scheduled;                 ///< That plan, or its spread() form.
        std::size_t streams_built = 0;  ///< How many of its streams have their kernels ready.
    };

    [[nodiscard]] Clock::duration work();
    [[nodiscard]] std::optional<Algorithm> due_algorithm();
    void mine();
    void rest();
    [[nodiscard]] bool free_card();
    void set_algorithm(const Algorithm& algorithm);
    [[nodiscard]] SharedPlan plan_for(const Algorithm& algorithm);
    [[nodiscard]] bool pauses();
    [[nodiscard]] bool change_to(const Algorithm& algorithm, const SharedPlan& plan, std::shared_ptr<PlanTrial> trial,
                                 bool is_candidate);
    [[nodiscard]] bool is_ready(const Algorithm& algorithm, const SharedPlan& plan);
    void set_trial(std::shared_ptr<PlanTrial> trial, bool is_candidate = false);
    [[nodiscard]] Recovery& recovery(const Algorithm& algorithm);
    void note_fault(const Error& fault, bool is_counted);
    [[nodiscard]] bool drop_context();
    void recover(const Error& fault);
    void take_stock(Clock::duration passed);
    void log_status();

    EngineState& state_;
    std::unique_ptr<Driver> driver_;
    OnFault on_fault_;
    Scheduler scheduler_;
    HeatGuard heat_guard_;
    DutyCycle duty_cycle_;
    std::map<std::string_view, Recovery> recoveries_;  ///< By the algorithm's name.
    Algorithm algorithm_;                              ///< That runs, or that was last tried.
    RunLimits limits_;
    std::optional<Run> running_;
    std::optional<Run> next_;           ///< While its kernels are built and the batches under way finish.
    std::shared_ptr<PlanTrial> trial_;  ///< That `running_` is for, if any.
    bool runs_candidate_ = false;       ///< That trial has other settings than the card's own: a candidate.
    std::shared_ptr<PlanTrial>
        next_candidate_;             ///< Set while its features are tested, so that a fault there is its own.
    bool spreads_ = false;           ///< All the work is a few blobs, which get the plan's spread() form.
    std::optional<Error> fault_;     ///< That waits for the last launches to end.
    bool blames_candidate_ = false;  ///< That fault is a candidate's, so recovery does not hear of it.
    std::map<std::string_view, Clock::time_point> paused_until_;  ///< The algorithms that wait after a fault.
    Clock::time_point stepped_at_ = state_.now();
    Clock::duration slept_{};
    Clock::time_point busy_at_ = stepped_at_;  ///< When the device last had a batch.
    Clock::time_point fed_at_ = stepped_at_;  ///< The last time that no stream lacked work, or a worker posted a range.
    Clock::time_point cool_at_ = stepped_at_;  ///< When it was last not too hot.
    Clock::time_point doubted_at_;             ///< When a worker's wrong hash last cost the context.
    Clock::time_point loaded_at_ =
        stepped_at_ - std::chrono::hours{1};  ///< When the work was last more than a few blobs.
    Clock::time_point asked_memory_at_;
    Clock::time_point logged_at_ = stepped_at_;
    std::uint64_t logged_hashes_ = 0;
};

}  // namespace cnocl
