#include "autotune/search/mining_tuner.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "autotune/search/tuning_run.hpp"
#include "support/log.hpp"
#include "support/table.hpp"

namespace cnocl::autotune {
namespace {

using namespace std::chrono_literals;

/// MoneroOcean's fork times each algorithm for 20 s at its start, and should see a steady rate.
constexpr auto wait_before_unasked_search = 30s;

/// After this long without a fair trial, the search is put off, and another card of the kind may go on with it.
constexpr auto longest_absence = 5s;

/// An unfinished search goes on after this long. Each pause is twice the one before, so that a card which is never
/// quiet loses next to nothing.
constexpr auto first_pause = 10min;

constexpr double mining_loss_limit = 0.06;

/// No time is kept spare, since these finals may go on beyond the budget.
constexpr double mining_final_rounds = 3;

/// The values that the config sets stay as they are.
Pins pins_from_config(const Plan& plan) {
    const Candidate baseline = candidate_of(plan.streams);
    Pins pins;
    if (plan.tuning.streams_are_set) pins["streams"] = {baseline.streams};
    for (const auto& [key, origin] : plan.streams.front().origins) {
        const Knob& knob = *find_knob(key);
        if (origin == Origin::config && is_searched(knob)) pins[key] = {baseline.get(knob)};
    }
    return pins;
}

/// The search knows only equal streams, and a card that rests never gives it a steady rate.
bool can_be_tuned(const Plan& plan) {
    return plan.limits.load_percent == 100 &&
           std::ranges::count(plan.streams, plan.streams.front()) == std::ssize(plan.streams);
}

bool has_same_terms(const Plan& one, const Plan& other) {
    return one.streams == other.streams && one.tuning == other.tuning && can_be_tuned(one) == can_be_tuned(other);
}

std::string mining_setup(const Space& space, const Plan& plan, std::string_view task) {
    return setup_of(space.device(),
                    fmt::format(", {}{}{}", task, plan.tuning.conditions.empty() ? "" : ", ",
                                fmt::join(plan.tuning.conditions, ", ")),
                    {});
}

/// Whether the tuned result came from a search for efficiency, and so may be slower than the profile on purpose.
bool was_chosen_for_efficiency(const Space& space, const Journal& journal) {
    const std::string result = space.identity(space.baseline());
    return std::ranges::any_of(journal.read(), [&](const TuningRun& run) {
        const auto is_finalist = [&](const Trial& trial) {
            return trial.stage == TrialStage::final && trial.candidate != run.baseline &&
                   space.identity(trial.candidate) == result;
        };
        return run.was_decided && run.setup.find(", efficiency") != std::string::npos &&
               std::ranges::any_of(run.trials, is_finalist);
    });
}

void log_winner(const Space& space, const Standing& winner) {
    const std::string gain =
        winner.candidate == space.baseline()
            ? "nothing was faster than the settings that it began with"
            : fmt::format("{:+.1f}% with {}", 100 * (winner.share - 1), describe(winner.candidate, space.baseline()));
    log::info("{}: tuned {} to {} H/s: {}; saved", label(space.device()), space.algorithm().name,
              rate_text(winner.hashes_per_s), gain);
}

}  // namespace

bool MiningTuner::mines(const Algorithm& algorithm) const {
    const Statistics totals = engine_.statistics.get();
    return engine_.card.state() == CardState::working && totals.algorithm == algorithm && !totals.had_blobs;
}

void MiningTuner::tune_if_due(bool unasked) {
    const Statistics totals = engine_.statistics.get();
    const Algorithm& algorithm = totals.algorithm;
    if (!mines(algorithm) || totals.is_lowered) return;
    if (std::exchange(mined_, algorithm.name) != algorithm.name) mined_since_ = engine_.now();
    if (engine_.now() < pauses_[algorithm.name].end) return;
    SharedPlan plan;
    try {
        plan = engine_.plans->get(algorithm);
    } catch (const Error&) {
        return;  // The config has just turned the card off.
    }

    const TuningTerms& terms = plan->tuning;
    const bool is_due = unasked && (terms.is_needed || !terms.untuned.empty()) &&
                        engine_.now() - mined_since_ >= wait_before_unasked_search;
    SharedPlan& finished = finished_[algorithm.name];
    if (!terms.while_mining.value_or(is_due) || !can_be_tuned(*plan) || (finished && has_same_terms(*finished, *plan)))
        return;
    try {
        if (!tune(algorithm, plan)) return;
    } catch (const Error& error) {
        if (error.status() == Status::cancelled) return;
        log::warning("{}: {} is not tuned: {}", label(engine_.device), algorithm.name, error.what());
    }
    finished = plan;
}

bool MiningTuner::tune(const Algorithm& algorithm, const SharedPlan& plan) {
    const Journal journal{engine_.device, algorithm};
    const std::unique_ptr<os::FileLock> lock = journal.try_lock();
    if (!lock) return false;
    check_tuned_file();
    // Another card may just have saved a result, which this one is about to take up.
    if (find_tuning(load_tuned(), engine_.device, algorithm, plan->tuning.conditions) != plan->tuning.result)
        return false;

    const Pins pins = pins_from_config(*plan);
    const Space space{engine_.device, algorithm, candidate_of(plan->streams), pins, plan->tuning.memory_bytes};
    const bool is_finished =
        plan->tuning.untuned.empty() ? search(space, *plan, journal, pins) : race_profile(space, *plan, journal);
    if (!is_finished) put_off(algorithm);
    return is_finished;
}

void MiningTuner::put_off(const Algorithm& algorithm) {
    Pause& pause = pauses_[algorithm.name];
    pause.length = std::max<Clock::duration>(2 * pause.length, first_pause);
    pause.end = engine_.now() + pause.length;
    log::info("{}: tuning {} needs more undisturbed time, and goes on in {} minutes", label(engine_.device),
              algorithm.name, pause.length / 1min);
}

/// Throws Error (cancelled) once the card has stopped mining the algorithm by this plan.
void MiningTuner::run_trials(History& history, const Plan& plan, const Journal& journal,
                             const std::function<void(const Goal&, TrialRunner&)>& trials) {
    const Algorithm& algorithm = history.space().algorithm();
    const auto is_ready = [&] { return mines(algorithm) && !engine_.statistics.get().is_lowered; };
    Clock::time_point ready_at = engine_.now();
    const auto wait = [&](const TrialRequest& /*request*/) {
        sleep_(20ms);
        if (is_ready()) ready_at = engine_.now();
        if (engine_.now() - ready_at > longest_absence || !has_same_terms(*engine_.plans->get(algorithm), plan)) {
            throw Error{Status::cancelled, "the card has other work or another plan"};
        }
    };
    try {
        EngineRunner runner{engine_, history, journal, Objective::speed, {wait, is_ready}};
        trials({.seconds = static_cast<double>(plan.tuning.seconds),
                .loss_limit = mining_loss_limit,
                .final_rounds = mining_final_rounds},
               runner);
        if (const std::optional<Trial> fault = runner.finish()) history.add(*fault);
    } catch (const Error& error) {
        if (error.status() == Status::file_failed) throw;
        throw Error{Status::cancelled, error.what()};  // The card has been turned off, and so has no plan.
    }
}

bool MiningTuner::search(const Space& space, const Plan& plan, const Journal& journal, const Pins& pins) {
    // A search that the config asks for must not begin again at every start.
    const std::string setup = mining_setup(space, plan, "while mining");
    const auto is_done = [&](const TuningRun& run) { return run.setup == setup && run.was_decided; };
    if (plan.tuning.result && plan.tuning.result->is_finished && std::ranges::any_of(journal.read(), is_done))
        return true;

    open_run(space, journal, setup, true);
    History history = read_history(space, journal, Objective::speed);
    log::info("{}: tuning {} while it mines, for about {:.0f} s; the rate will vary meanwhile", label(engine_.device),
              space.algorithm().name, std::max(plan.tuning.seconds - history.spent_seconds(), 0.0));
    run_trials(history, plan, journal, [&](const Goal& goal, TrialRunner& runner) {
        run_search(history, goal, runner);
        if (history.leader() != space.baseline()) run_finals(history, goal, runner, history.leader());
    });

    // A baseline that gives no rate is the card's trouble, and says nothing about the settings.
    const Decision decision = history.decide();
    const Outcome outcome = decision.baseline.runs > 0 ? outcome_of(history) : Outcome::misled;
    const bool is_finished = outcome == Outcome::finished;
    const std::optional<Tuning> result = tuning_of(history, is_finished, pins, plan.tuning.conditions);
    if (result && outcome != Outcome::misled) {
        save_tuning(space.device(), space.algorithm(), *result);
        log_winner(space, decision.winner.value());
    }
    if (is_finished) journal.mark(TuningRun::State::decided);
    journal.mark(state_after(outcome));
    return is_finished;
}

bool MiningTuner::race_profile(const Space& space, const Plan& plan, const Journal& journal) {
    const Candidate untuned = candidate_of(plan.tuning.untuned);

    Tuning result = plan.tuning.result.value();
    result.conditions = plan.tuning.conditions;
    result.raced = Raced::won;
    if (space.identity(untuned) != space.identity(space.baseline()) && !was_chosen_for_efficiency(space, journal)) {
        open_run(space, journal, mining_setup(space, plan, "against the profile"), true);
        History history = read_history(space, journal, Objective::speed);
        bool is_decided = false;
        run_trials(history, plan, journal, [&](const Goal& goal, TrialRunner& runner) {
            is_decided = run_finals(history, goal, runner, untuned);
        });
        journal.mark(TuningRun::State::closed);
        const Decision decision = history.decide();
        if (!is_decided || decision.baseline.runs == 0) return false;
        if (decision.winner.value().candidate != space.baseline()) result.raced = Raced::lost;
        log::info("{}: the tuned result for {} has raced the profile, and {}", label(space.device()),
                  space.algorithm().name,
                  result.raced == Raced::won ? "stays in use" : "is slower; it is passed over from now on");
    }
    save_tuning(space.device(), space.algorithm(), result);
    return true;
}

}  // namespace cnocl::autotune
