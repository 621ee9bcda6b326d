#pragma once

#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "backend/engine/rate_meter.hpp"
#include "support/error.hpp"

namespace cnocl {

/// What has become of a plan that is being tried.
struct TrialReport {
    bool has_started = false;  ///< Its kernels are built, and the plan before it has finished.
    bool has_ended = false;    ///< Its last batch is over, or it will never start. Nothing here changes after that.

    /// Hashes per second in each lap. A lap is whole rounds of all streams, and one that was disturbed is left out.
    std::vector<double> rates;
    unsigned disturbances = 0;

    /// The hashes that it has finished or lost to a new job, and the time in which the card had work and was free to do
    /// it.
    double hashes = 0;
    double seconds = 0;

    std::optional<Error> fault;  ///< It ends the trial.
};

/// A plan that takes the place of the card's own for a while, and mines with every check on. Thread-safe.
/// It ends with a fault, with the next trial, or if the card's own plan is changed, lowered or not the one that is due.
class PlanTrial {
public:
    /// `own` is the card's plan as it is now. A lap takes at least `lap_seconds`.
    PlanTrial(const Algorithm& algorithm, SharedPlan own, SharedPlan tried, double lap_seconds)
        : algorithm_{algorithm}, own_{std::move(own)}, tried_{std::move(tried)}, lap_seconds_{lap_seconds} {}

    [[nodiscard]] TrialReport report() const;

    // The engine's side.

    [[nodiscard]] const SharedPlan& plan() const { return tried_; }

    /// Whether it has not ended, and still stands in for this plan.
    [[nodiscard]] bool stands_in_for(const Algorithm& algorithm, const Plan& own) const;

    void start(const Statistics& totals);

    /// After each step of the engine. `seconds` is how long that took, if the card was at work.
    void follow(const Statistics& totals, double seconds);

    void end(std::optional<Error> fault = std::nullopt);
    void end_unless_started();

private:
    const Algorithm algorithm_;
    const SharedPlan own_;
    const SharedPlan tried_;
    const double lap_seconds_;
    mutable std::mutex mutex_;
    TrialReport report_;
    Statistics seen_;
    std::optional<RateMeter> lap_;
    std::uint64_t unsettled_until_ = 0;  ///< No lap begins before the card has finished this many batches.
};

}  // namespace cnocl
