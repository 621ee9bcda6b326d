#pragma once

#include <span>
#include <string>

#include "autotune/search/journal.hpp"
#include "autotune/search/ranking.hpp"
#include "backend/plan/plan.hpp"

/// How a run begins and ends, whichever way its trials are run.
namespace cnocl::autotune {

/// The plan as equal streams, all like its smallest.
[[nodiscard]] Candidate candidate_of(const Plan& plan);

/// A run's TuningRun::setup. `flags` are words for whatever else makes its trials unlike another run's.
[[nodiscard]] std::string setup_of(const opencl::Description& device, std::string_view flags, const Pins& pins);

/// The interrupted run, if it had the same setup and `resume` is set, or else a new one. Trials that may have failed
/// only because another program held the card's memory are left out, so that they run again.
[[nodiscard]] TuningRun open_run(const Space& space, const Journal& journal, const std::string& setup, bool resume);

/// How much of the budget a resumed run counts as spent: at most `most_share` of it, which leaves time for its finals.
[[nodiscard]] double spent_seconds(const TuningRun& run, double budget_s, double most_share);

/// What became of a winner.
enum class Saving {
    saved,
    not_wanted,
    too_short,      ///< Nothing but the default was measured, so it cannot be called tuned.
    faster_exists,  ///< The saved result is faster, and this run did not measure it.
};

/// Saves the winner unless there is a reason not to. Throws as save_tuning() does.
[[nodiscard]] Saving save_winner(const Space& space, std::span<const Trial> trials, const RankedCandidate& winner,
                                 const Pins& pins);

}  // namespace cnocl::autotune
