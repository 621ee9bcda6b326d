#pragma once

#include <functional>
#include <span>
#include <vector>

#include "autotune/output/summary.hpp"
#include "autotune/search/search.hpp"
#include "backend/plan/device_selection.hpp"

namespace cnocl::autotune {

/// No budget below this holds a trial: starting a driver and one batch take longer.
inline constexpr double least_seconds = 3;

struct Options {
    Goal goal;
    Pins pins;
    bool generic = false;  ///< Start from the generic profile, in place of the card's plan.
    bool fresh = false;    ///< Do not resume an interrupted run.
    bool save = true;
};

/// Tunes each kind of card for each algorithm in turn, saves each winner, and hands on each result as it comes.
/// `config` is the one that the cards plan by.
/// What can be seen to be wrong beforehand throws Error at once. A run that fails does not stop the others: the first
/// such Error is thrown at the end. Ctrl-C throws Error (cancelled).
void tune_cards(std::span<const Card> cards, std::span<const Algorithm> algorithms, const Config& config,
                const Options& options, const std::function<void(const Summary&)>& on_summary);

}  // namespace cnocl::autotune
