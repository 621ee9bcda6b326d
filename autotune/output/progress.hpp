#pragma once

#include <span>
#include <string>

#include "autotune/search/trial.hpp"
#include "support/table.hpp"

namespace cnocl::autotune {

/// How far a run has come: "[#####---------------] 2:59 left, trial 6 (full), best 2000 H/s".
[[nodiscard]] std::string progress_text(TrialStage stage, std::span<const Trial> trials, double now_s, double end_s);

/// The trial's status and reason, and how its candidate differs from `baseline`.
[[nodiscard]] std::string failure_text(const Trial& trial, const Candidate& baseline);

}  // namespace cnocl::autotune
