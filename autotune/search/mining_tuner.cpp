#include "autotune/search/mining_tuner.hpp"

#include <algorithm>

#include "autotune/search/mining_runner.hpp"
#include "autotune/search/tuning_run.hpp"
#include "backend/plan/tuned.hpp"
#include "support/log.hpp"
#include "support/table.hpp"

namespace cnocl::autotune {
namespace {

/// The values that the config sets stay as they are.
Pins pins_from_config(const Plan& plan) {
    const Candidate usual = candidate_of(plan);
    Pins pins;
    if (plan.tuning.streams_are_set) pins["streams"] = {usual.streams};
    for (const auto& [key, origin] : plan.streams.front().origins) {
        const Knob& knob = *find_knob(key);
        const bool searched = !knob.candidates.empty() || key == "intensity";
        if (origin == Origin::config && searched) pins[key] = {usual.get(knob)};
    }
    return pins;
}

/// The search knows only equal streams, and a card that rests never gives it a steady rate.
bool can_be_tuned(const Plan& plan) {
    return !plan.streams.empty() && plan.limits.load_percent == 100 &&
           std::ranges::count(plan.streams, plan.streams.front()) == std::ssize(plan.streams);
}

/// A search that the config asks for must not begin again at every start.
bool was_done_before(const Space& space, const Journal& journal, const std::string& setup) {
    const std::vector<TuningRun> runs = journal.read();
    const auto is_done = [&](const TuningRun& run) { return run.setup == setup && run.was_decided; };
    return std::ranges::any_of(runs, is_done) && find_tuning(load_tuned(), space.device(), space.algorithm());
}

void log_gain(const Space& space, const Decision& decision, Saving saving) {
    const RankedCandidate& winner = *decision.winner;
    const double usual = decision.usual.rate.mean;
    const std::string gain = winner.candidate == space.start() || usual == 0
                                 ? "nothing was faster than the settings that it began with"
                                 : fmt::format("{:+.1f}% with {}", 100 * (winner.rate.mean / usual - 1),
                                               describe(winner.candidate, space.start()));
    log::info("{}: tuned {} to {} H/s: {}; {}", label(space.device()), space.algorithm().name,
              rate_text(winner.rate.mean), gain,
              saving == Saving::saved ? "saved" : "not saved, as a faster result is");
}

}  // namespace

void MiningTuner::tune_if_due() {
    const Statistics totals = engine_.snapshot();
    const Algorithm& algorithm = totals.algorithm;
    if (totals.state != CardState::mining || totals.plan->is_lowered || finished_.contains(algorithm.name)) return;
    const SharedPlan plan = engine_.plans.preferred(algorithm);
    if (!can_be_tuned(*plan) || !is_wanted_(*plan)) return;
    try {
        if (!tune(algorithm, *plan)) return;
    } catch (const Error& error) {
        if (error.status() == Status::cancelled) return;
        const bool out_of_time = error.status() == Status::bad_input;
        log::warning("{}: {} is not tuned: {}", label(engine_.device), algorithm.name,
                     out_of_time
                         ? "there was too little undisturbed time; raise autotune_seconds, or run cnocl autotune"
                         : error.what());
    }
    finished_.insert(algorithm.name);
}

bool MiningTuner::tune(const Algorithm& algorithm, const Plan& plan) {
    const Journal journal{engine_.device, algorithm};
    const std::unique_ptr<os::FileLock> lock = journal.try_lock();
    if (!lock) return false;

    const Pins pins = pins_from_config(plan);
    const Space space{engine_.device,
                      algorithm,
                      candidate_of(plan),
                      pins,
                      {plan.tuning.memory_bytes, engine_.queue.most_in_flight(algorithm)}};
    const std::string setup = setup_of(engine_.device, ", while mining", pins);
    if (was_done_before(space, journal, setup)) return true;
    check_tuned_file();

    const TuningRun run = open_run(space, journal, setup, true);
    const double budget_s = plan.tuning.seconds;
    const double spent_s = spent_seconds(run, budget_s, 0.85);
    log::info("{}: tuning {} while it mines, for about {:.0f} s; the rate will vary meanwhile", label(engine_.device),
              algorithm.name, budget_s - spent_s);
    MiningRunner runner{engine_, space, journal, run, spent_s, [&] { sleep_(std::chrono::milliseconds{20}); }};
    Tuner tuner{space, {.seconds = budget_s, .screens = false}, runner, run.trials};
    tuner.run();

    const Decision decision = decide(space, tuner.trials(), Objective::speed);
    const Saving saving =
        decision.winner ? save_winner(space, tuner.trials(), *decision.winner, pins) : Saving::too_short;
    if (saving != Saving::too_short) journal.mark(TuningRun::State::decided);
    journal.mark(TuningRun::State::closed);
    if (saving == Saving::too_short) throw Error{Status::bad_input, "only the default was measured"};
    if (engine_.plans.preferred(algorithm).get() == &plan) {
        engine_.plans.set(algorithm, runner.plan_for(decision.winner->candidate));
    }
    log_gain(space, decision, saving);
    return true;
}

}  // namespace cnocl::autotune
