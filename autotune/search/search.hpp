#pragma once

#include <optional>

#include "autotune/search/history.hpp"

namespace cnocl::autotune {

struct TrialRequest {
    TrialStage stage = TrialStage::full;
    Candidate candidate;
    double leader_rate = 0;  ///< Tells how long is too long. 0 if there is none, or none to compare with.
    double seconds_left = 0;
};

/// Where trials run: on an engine, or on a recording.
class TrialRunner {
public:
    virtual ~TrialRunner() = default;

    /// Nothing once the seconds that are left have passed. If the candidate before it fails meanwhile, that is the
    /// trial which is returned.
    [[nodiscard]] virtual std::optional<Trial> run(const TrialRequest& request) = 0;
};

struct Goal {
    double seconds = 240;
    Objective objective = Objective::speed;
    bool sweep = false;  ///< Try every candidate first, outside the budget.

    /// The share of the baseline's hashes that the search may cost. Beyond it, the leader runs until that is made up.
    double loss_limit = 1;

    /// Time is kept for this many trials of each finalist. A clear win takes three, and one more of the baseline.
    double final_rounds = 5;
};

/// Adds trials to the history until the search is over; its decide() then has the winner. The history may be that of
/// an interrupted run. Throws what the runner throws.
///
/// The search climbs from the baseline: it moves one group of knobs at a time, races that challenger against the
/// leader, and goes on in the same direction for as long as that wins. Then the leader and the baseline take turns in
/// the finals, which count none of the earlier trials.
void run_search(History& history, const Goal& goal, TrialRunner& runner);

/// Only the finals, with this challenger. Finals that are cut short decide nothing, so these may go on until twice the
/// budget is spent. Returns false if even that was too little.
bool run_finals(History& history, Goal goal, TrialRunner& runner, const Candidate& challenger);

enum class Outcome {
    finished,    ///< Nothing near the leader is faster, and the finals are decided.
    unfinished,  ///< Time ran out first, as it does on a card that is disturbed throughout.
    misled,      ///< The finals show that the leader is slower than the baseline, so the climb is worth nothing.
};

[[nodiscard]] Outcome outcome_of(const History& history);

}  // namespace cnocl::autotune
