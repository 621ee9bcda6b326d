#pragma once

#include <functional>
#include <map>
#include <string_view>

#include "autotune/search/engine_runner.hpp"

namespace cnocl::autotune {

/// Tunes a card for each algorithm that it mines, while it mines. The winner is only saved: the card takes it up from
/// the file, as every other card of its kind does.
class MiningTuner {
public:
    /// Sleeps for about that long, and throws Error (cancelled) if tuning is to end.
    using Sleep = std::function<void(Clock::duration)>;

    MiningTuner(EngineState& engine, Sleep sleep) : engine_{engine}, sleep_{std::move(sleep)} {}

    /// If the algorithm that is being mined wants tuning, searches until that is done or has to be put off. While
    /// another card of the same kind has the search, it returns at once. Without `unasked`, only the config's
    /// "autotune" starts one. To be called about once a second.
    void tune_if_due(bool unasked);

private:
    /// How long an algorithm mines before its unfinished search goes on.
    struct Pause {
        Clock::duration length{};
        Clock::time_point end;
    };

    /// These return whether the plan needs no more tuning. Not so if another card has the search.
    [[nodiscard]] bool tune(const Algorithm& algorithm, const SharedPlan& plan);
    [[nodiscard]] bool search(const Space& space, const Plan& plan, const Journal& journal, const Pins& pins);
    [[nodiscard]] bool race_profile(const Space& space, const Plan& plan, const Journal& journal);

    void run_trials(History& history, const Plan& plan, const Journal& journal,
                    const std::function<void(const Goal&, TrialRunner&)>& trials);
    void put_off(const Algorithm& algorithm);
    [[nodiscard]] bool mines(const Algorithm& algorithm) const;

    EngineState& engine_;
    Sleep sleep_;
    std::string_view mined_;
    Clock::time_point mined_since_;
    std::map<std::string_view, SharedPlan> finished_;  ///< By the algorithm's name, the plan that needs no more.
    std::map<std::string_view, Pause> pauses_;
};

}  // namespace cnocl::autotune
