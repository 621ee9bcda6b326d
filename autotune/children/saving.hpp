#pragma once

#include "autotune/output/summary.hpp"
#include "backend/plan/plan.hpp"

namespace cnocl::autotune {

/// Saves the winner of a search by the command, unless that would teach nothing or replace a faster result. `own` is
/// the card's plan before the search. A winner that has not beaten what the card would run without a config is marked
/// to race the profile when it is first mined with. Throws Error (file_failed).
[[nodiscard]] Saving save_winner(const Plan& own, const History& history, Objective objective, const Pins& pins);

}  // namespace cnocl::autotune
