#pragma once

#include <optional>
#include <string>
#include <vector>

#include "autotune/search/journal.hpp"
#include "autotune/search/search.hpp"
#include "backend/plan/plan.hpp"

/// How a run begins and ends, whether it is the command's or a miner's.
namespace cnocl::autotune {

/// The streams as equal ones, all like the smallest.
[[nodiscard]] Candidate candidate_of(const std::vector<StreamPlan>& streams);

/// A run's TuningRun::setup. `flags` are words for whatever else makes its trials unlike another run's.
[[nodiscard]] std::string setup_of(const opencl::Description& device, std::string_view flags, const Pins& pins);

/// Begins or resumes a run as Journal::begin() does, and returns it.
TuningRun open_run(const Space& space, const Journal& journal, const std::string& setup, bool resume);

/// Of the journal's last run. Kernels that crashed or computed wrongly in earlier runs stay ruled out until the driver
/// or cnocl's kernels change. Their other failures are forgotten, since another program may have held the memory.
[[nodiscard]] History read_history(const Space& space, const Journal& journal, Objective objective);

/// The state in which to leave a run whose search has ended so.
[[nodiscard]] TuningRun::State state_after(Outcome outcome);

/// The winner as a result to save. Of a search that is not finished, that is only a gain that it has proved. A result
/// has only the knobs that were searched or pinned, so that driver workarounds and time limits keep coming from the
/// profile, also when the file is copied to another rig.
[[nodiscard]] std::optional<Tuning> tuning_of(const History& history, bool is_finished, const Pins& pins,
                                              const Conditions& conditions);

}  // namespace cnocl::autotune
