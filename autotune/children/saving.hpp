#pragma once

#include "autotune/output/summary.hpp"
#include "backend/plan/plan.hpp"

namespace cnocl::autotune {

/// Saves the winner of a search by the command, unless it is unproved or would replace a faster result. `own` is the
/// card's plan before the search. A winner that has not beaten what the card would run without a config is marked to
/// race the profile when it is first mined with. Throws Error (file_failed).
[[nodiscard]] Saving save_winner(const Plan& own, const Summary& summary, const History& history, const Pins& pins);

}  // namespace cnocl::autotune
