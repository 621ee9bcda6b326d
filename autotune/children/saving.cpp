#include "autotune/children/saving.hpp"

#include "autotune/search/tuning_run.hpp"
#include "backend/plan/tuned.hpp"

namespace cnocl::autotune {

Saving save_winner(const Plan& own, const History& history, Objective objective, const Pins& pins) {
    if (was_too_short(history)) return Saving::too_short;
    const Standing winner = history.decide().winner.value();
    const TuningTerms& terms = own.tuning;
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
    const bool is_proven = objective == Objective::efficiency || (from_own && terms.untuned.empty());
    save_tuning(device, algorithm, tuning_of(winner, pins, terms.limits, is_proven ? Raced::won : Raced::not_yet));
    return Saving::saved;
}

}  // namespace cnocl::autotune
