#include "autotune/children/saving.hpp"

#include "autotune/search/tuning_run.hpp"
#include "backend/plan/tuned.hpp"

namespace cnocl::autotune {

Saving save_winner(const Plan& own, const Summary& summary, const History& history, const Pins& pins) {
    const TuningTerms& terms = own.tuning;
    std::optional<Tuning> result = tuning_of(history, summary.is_finished(), pins, terms.limits);
    if (!result) return Saving::unproved;
    const Standing& winner = summary.decision.winner.value();
    const Objective objective = summary.objective;
    const opencl::Description& device = history.space().device();
    const Algorithm& algorithm = history.space().algorithm();
    const bool config_sets_values = terms.conditions != terms.limits;
    const bool from_own = history.space().baseline() == candidate_of(own.streams) && !config_sets_values;

    // If the run did not start from the result that it would replace, the winner must beat that result's stored rate.
    const std::optional<Tuning> old = find_tuning(load_tuned(), device, algorithm, terms.limits);
    if (old && !from_own && objective == Objective::speed) {
        const Trial saved{.candidate = {with_values(winner.candidate.settings, old->values), old->streams},
                          .hashes_per_s = old->hashes_per_s};
        if (saved.candidate != winner.candidate && score_of(saved, objective) > winner.score)
            return Saving::faster_exists;
    }

    // A result that was found with the config's values would go before this one.
    if (config_sets_values) {
        forget_tunings([&](const TunedResult& each) {
            return each.key.matches(tuned_key(device, algorithm)) && each.tuning.conditions == terms.conditions;
        });
    }
    // Tuning while mining seeks speed, and would undo a result that was chosen for efficiency.
    if (objective == Objective::efficiency) {
        result->is_finished = true;
    } else if (!from_own || !terms.untuned.empty() || summary.had_miner) {
        result->raced = Raced::not_yet;
    }
    save_tuning(device, algorithm, *result);
    return Saving::saved;
}

}  // namespace cnocl::autotune
