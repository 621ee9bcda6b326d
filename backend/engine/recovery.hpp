#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "backend/engine/plan_table.hpp"
#include "opencl/runtime/description.hpp"
#include "support/clock.hpp"
#include "support/error.hpp"

namespace cnocl {

/// Decides what to try next when a device fails at one algorithm. After a first fault the same plan is tried again.
/// If the fault repeats, a trivial kernel tells its cause:
///
///     That fails too         The card is away, or the host is short. Wait, at growing intervals, for ever.
///     It gets less memory    Step down, unless the config has set the intensity.
///     It runs                A strike. Strikes that outlast ten seconds of pauses lead to a plainer kernel.
///
/// After a quiet period, a plan that was lowered steps back up. That period doubles whenever the step fails.
class Recovery {
public:
    /// How many of the wanted bytes the card grants now; 0 if it runs nothing.
    using MeasureMemory = std::function<std::uint64_t(std::uint64_t wanted)>;

    struct Response {
        Clock::duration pause{};

        /// Set once the card counts as lost, for callers that cannot wait for ever. It names the card and the cure.
        std::optional<Error> loss;
    };

    Recovery(opencl::Description device, const Algorithm& algorithm, MeasureMemory measure_memory, TimeSource now);

    /// The card's own plan, or what has been made of it after faults.
    [[nodiscard]] SharedPlan plan_to_run(const SharedPlan& own);

    /// For when all streams of that plan have passed their self-tests. After a quiet period this steps back up.
    void note_success(const Plan& plan);

    /// Lowers the plan that failed, if that may help, and logs what will be tried. All device memory must have been
    /// freed. Throws the fault itself if it is the job's or the config's, and not the card's.
    [[nodiscard]] Response respond(const Error& fault, Plan plan);

    [[nodiscard]] bool has_lowered() const { return lowered_ != nullptr; }

    /// Whether the card is back on kernels that it once had to give up, and they have not passed their tests since.
    [[nodiscard]] bool doubts_kernels() const { return doubts_kernels_ && !lowered_; }

private:
    /// The faults since the last success.
    struct Trouble {
        unsigned faults = 0;
        unsigned absences = 0;
        unsigned refusals = 0;  ///< The card refused memory that it then granted in small pieces.
        unsigned strikes = 0;
        unsigned strikes_at_plainest = 0;
        bool is_lost = false;
    };

    [[nodiscard]] Response diagnose(const Error& fault, Plan& plan);
    [[nodiscard]] Response wait_for_card(const Error& fault);
    [[nodiscard]] Response use_less_memory(const Error& fault, std::uint64_t granted, Plan& plan);
    [[nodiscard]] Response strike(const Error& fault, Plan& plan);
    [[nodiscard]] bool use_plainer_kernel(const Error& fault, Plan& plan);
    [[nodiscard]] Response try_again(const Error& fault, unsigned count) const;
    [[nodiscard]] Response lose(const Error& fault, const std::string& cure);
    void lower_to(SharedPlan plan);

    opencl::Description device_;
    Algorithm algorithm_;
    MeasureMemory measure_memory_;
    TimeSource now_;
    Trouble trouble_;
    bool has_worked_ = false;
    bool doubts_kernels_ = false;
    Clock::time_point last_fault_at_;
    Clock::duration quiet_period_;
    std::optional<Clock::time_point> stepped_up_at_;
    std::vector<Settings> own_;  ///< The settings of the card's own plan, when `lowered_` was made from it.
    SharedPlan lowered_;
    SharedPlan way_back_;  ///< The lowered plan, while the step up from it is unproven.
};

}  // namespace cnocl
