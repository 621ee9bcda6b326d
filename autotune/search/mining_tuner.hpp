#pragma once

#include <functional>
#include <set>
#include <string_view>

#include "backend/engine/device_loop.hpp"

namespace cnocl::autotune {

/// Tunes a card for each algorithm that it mines, while it mines.
class MiningTuner {
public:
    /// Sleeps for about that long, and throws Error (cancelled) if tuning is to end.
    using Sleep = std::function<void(Clock::duration)>;

    /// Whether a plan should be tuned.
    using IsWanted = std::function<bool(const Plan&)>;

    MiningTuner(EngineState& engine, IsWanted is_wanted, Sleep sleep)
        : engine_{engine}, is_wanted_{std::move(is_wanted)}, sleep_{std::move(sleep)} {}

    /// If the algorithm that is being mined wants tuning, searches until that is done or has to be put off. The winner
    /// is saved and stays in use. While another card of the same kind has the search, it returns at once.
    void tune_if_due();

private:
    /// False if the search could not begin.
    [[nodiscard]] bool tune(const Algorithm& algorithm, const Plan& plan);

    EngineState& engine_;
    IsWanted is_wanted_;
    Sleep sleep_;
    std::set<std::string_view> finished_;  ///< Algorithms, by name.
};

}  // namespace cnocl::autotune
