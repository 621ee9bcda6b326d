#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>
#include <utility>

#include "tests/autotune/fixtures.hpp"

namespace cnocl::autotune::test {

/// A card's true behaviour: the rate, status, power and length of one trial.
using Truth = std::function<Trial(const TrialRequest&)>;

/// Makes trials up from the truth and noise.
class SimulatedRunner : public TrialRunner {
public:
    SimulatedRunner(Truth truth, double noise, unsigned seed)
        : truth_{std::move(truth)}, noise_{noise}, random_{seed} {}

    [[nodiscard]] std::optional<Trial> run(const TrialRequest& request) override {
        Trial trial = truth_(request);
        trial.stage = request.stage;
        trial.candidate = request.candidate;
        trial.hashes = trial.hashes_per_s * trial.seconds;
        trial.hashes_per_s *= std::exp(noise_ * std::normal_distribution{}(random_));
        return trial.seconds <= request.seconds_left ? std::optional{trial} : std::nullopt;
    }

private:
    Truth truth_;
    double noise_;
    std::mt19937 random_;
};

inline History searched(const Space& space, const Goal& goal, const Truth& truth, double noise = 0, unsigned seed = 0,
                        std::span<const Trial> resumed = {}) {
    History history{space, goal.objective, resumed};
    SimulatedRunner runner{truth, noise, seed};
    run_search(history, goal, runner);
    return history;
}

inline Candidate winner_of(const History& history) {
    return history.decide().winner.value().candidate;
}

/// Leaves the search only these knobs.
inline Pins pins_but(const Candidate& baseline, const std::set<std::string_view>& open) {
    Pins pins;
    for (const Knob& knob : candidate_knobs()) {
        if (!open.contains(knob.key)) pins[knob.key] = {baseline.get(knob)};
    }
    return pins;
}

/// Runs of 330 s follow each other as they do while mining, each from the winner of the one before.
struct SimulatedMiner {
    std::function<Space(const Candidate& baseline)> space_from;
    Candidate in_use;
    SimulatedRunner runner;
    Earlier earlier;

    /// Returns whether the search is finished.
    bool run() {
        const Space space = space_from(in_use);
        History history{space, Objective::speed, {}, earlier};
        const Goal goal{.seconds = 330, .loss_limit = 0.06, .final_rounds = 3};
        run_search(history, goal, runner);
        if (history.leader() != space.baseline()) run_finals(history, goal, runner, history.leader());
        in_use = winner_of(history);
        std::ranges::copy(history.trials(), std::back_inserter(earlier.trials));
        const Outcome outcome = outcome_of(history);
        if (outcome == Outcome::misled) earlier = {};
        return outcome == Outcome::finished;
    }
};

}  // namespace cnocl::autotune::test
