#pragma once

#include <string>
#include <vector>

#include "autotune/search/history.hpp"
#include "autotune/search/journal.hpp"
#include "backend/plan/plan.hpp"

/// How a run begins and ends, whether it is the command's or a miner's.
namespace cnocl::autotune {

/// The streams as equal ones, all like the smallest.
[[nodiscard]] Candidate candidate_of(const std::vector<StreamPlan>& streams);

/// A run's TuningRun::setup. `flags` are words for whatever else makes its trials unlike another run's.
[[nodiscard]] std::string setup_of(const opencl::Description& device, std::string_view flags, const Pins& pins);

/// Begins a run in the journal, unless `resume` is set and the last one was interrupted and had the same setup.
/// Returns the run that is now the last.
TuningRun open_run(const Space& space, const Journal& journal, const std::string& setup, bool resume);

/// Of the journal's last run. Kernels that crashed or computed wrongly in earlier runs stay ruled out until the driver
/// or cnocl's kernels change. Their other failures are forgotten, since another program may have held the memory.
[[nodiscard]] History read_history(const Space& space, const Journal& journal, Objective objective);

/// The winner as a result to save. It has only the knobs that were searched or pinned, so that driver workarounds and
/// time limits keep coming from the profile, also when the file is copied to another rig.
[[nodiscard]] Tuning tuning_of(const Standing& winner, const Pins& pins, const Conditions& conditions, Raced raced);

/// Whether the run ended before any other candidate than the baseline was tried, though there are some.
[[nodiscard]] bool was_too_short(const History& history);

}  // namespace cnocl::autotune
