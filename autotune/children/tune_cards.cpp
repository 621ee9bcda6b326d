#include "autotune/children/tune_cards.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "autotune/children/config_values.hpp"
#include "autotune/children/miners.hpp"
#include "autotune/children/saving.hpp"
#include "autotune/children/supervisor.hpp"
#include "autotune/search/tuning_run.hpp"
#include "backend/gpus/limits.hpp"
#include "backend/gpus/sensors.hpp"
#include "backend/plan/tuned.hpp"
#include "support/error.hpp"
#include "support/log.hpp"
#include "support/process.hpp"

namespace cnocl::autotune {
namespace {

/// One kind of card and one algorithm.
struct Task {
    std::vector<opencl::Description> cards;
    Space space;
    Plan plan;  ///< The card's own plan, whose limits hold even where the search starts elsewhere.
};

/// A run that is over while the command has other work. If the command is interrupted and resumed, it is not run again.
struct DecidedRun {
    Journal journal;
    TuningRun run;
    Outcome outcome = Outcome::finished;
};

void add_task(std::vector<Task>& tasks, const Card& card, const Algorithm& algorithm, const Config& config,
              const Options& options) {
    const opencl::Description& device = card.device.description;
    const Plan plan = card.planner(algorithm);
    if (plan.streams.empty()) return log::warning("{}, so it is not tuned", plan.summary);
    const auto twin = std::find_if(tasks.begin(), tasks.end(), [&](const Task& task) {
        return tuned_key(task.space.device(), task.space.algorithm()).matches(tuned_key(device, algorithm)) &&
               task.plan.tuning.limits == plan.tuning.limits;
    });
    if (twin != tasks.end()) return twin->cards.push_back(device);
    if (options.goal.objective == Objective::efficiency && !find_sensors(device.pci).watts) {
        throw Error{Status::bad_input,
                    fmt::format("the driver reports no power for {}; use --objective speed", label(device))};
    }
    const ConfigEntry generic{
        .options = {{"max_memory_mib", static_cast<std::uint32_t>(plan.tuning.memory_bytes / mebibyte)}}};
    const Plan start =
        options.generic ? make_plan(device, algorithm, {.entries = {generic}, .generic_profile = true}) : plan;
    const Space space{device,
                      algorithm,
                      candidate_of(start.streams),
                      options.pins,
                      plan.tuning.memory_bytes,
                      options.generic ? std::nullopt : overridden_profile(config, device, algorithm)};
    if (options.goal.sweep) std::ignore = space.all();  // Refuses one that is too large, before it begins.
    tasks.push_back({{device}, space, plan});
}

Summary run_task(const Task& task, const Config& config, const Options& options, std::vector<DecidedRun>& decided) {
    const opencl::Description& device = task.space.device();
    const Journal journal{device, task.space.algorithm()};
    const bool has_miner = warn_of_miners(device);
    const std::unique_ptr<os::FileLock> lock = journal.try_lock();
    if (!lock) {
        throw Error{Status::device_failed, fmt::format("another tuner or a miner is tuning {}, or a card like it; its "
                                                       "result will serve both, so wait for it or stop it",
                                                       title(task.space))};
    }
    const TuningTerms& terms = task.plan.tuning;
    std::string flags = fmt::format("{}{}{}", options.goal.objective == Objective::efficiency ? ", efficiency" : "",
                                    options.generic ? ", generic" : "", has_miner ? ", beside a miner" : "");
    for (const std::string& limit : terms.limits) flags += ", " + limit;
    const TuningRun run = open_run(task.space, journal, setup_of(device, flags, options.pins), !options.fresh);
    const ChildTask child{device,           task.space.algorithm(), run.baseline,      options.pins, terms.memory_bytes,
                          task.plan.limits, options.goal,           task.space.rival()};
    Summary summary{{device, child.algorithm, run.baseline, options.pins, terms.memory_bytes, child.rival},
                    task.cards,
                    options.goal.objective};
    summary.resumed = run.trials.size();
    summary.journal = journal.file();
    const std::size_t known = run.earlier.size() + run.trials.size();
    log::info("tuning {}{}{}{}", title(task.space),
              task.cards.size() > 1 ? fmt::format(", for all {} cards of its kind", task.cards.size()) : "",
              child.rival ? ", from the config's values and cnocl's own profile" : "",
              known == 0 ? "" : fmt::format(", resuming after {} trials", known));
    if (run.state == TuningRun::State::open) supervise_search(child, summary.space, journal);

    const History history = read_history(summary.space, journal, summary.objective);
    if (history.trials().empty()) {
        throw Error{Status::bad_input, fmt::format("{:g} seconds are too few for one trial of {}; raise --seconds",
                                                   options.goal.seconds, title(task.space))};
    }
    summary.trials = history.trials();
    summary.decision = history.decide();
    if (!summary.decision.winner) {
        journal.mark(TuningRun::State::closed);
        throw Error{Status::device_failed,
                    fmt::format("no settings worked for {}, so nothing is saved; try cnocl check, "
                                "and see the reasons in {}",
                                title(task.space), journal.file().string())};
    }
    summary.outcome = outcome_of(history);
    summary.had_miner = has_miner || warn_of_miners(device);
    summary.saving = options.save ? save_winner(task.plan, summary, history, options.pins) : Saving::not_wanted;
    const Candidate& winner = summary.decision.winner->candidate;
    if (summary.saving == Saving::saved || summary.saving == Saving::faster_exists || winner == child.rival) {
        summary.config_file = config.file;
        summary.lines_to_delete = lines_to_delete(config, task.cards, child.algorithm, winner);
    }
    // No later run may build on trials that a miner has spoiled.
    journal.mark(summary.had_miner ? TuningRun::State::closed : TuningRun::State::decided);
    decided.push_back({journal, run, summary.outcome});
    return summary;
}

/// Leaves out a journal that another tuner is using, and a run that it has ended.
void end_decided_runs(std::span<const DecidedRun> decided) {
    for (const DecidedRun& each : decided) {
        const auto is_it = [&](const TuningRun& run) {
            return run.setup == each.run.setup && run.state == TuningRun::State::decided;
        };
        const std::unique_ptr<os::FileLock> lock = each.journal.try_lock();
        if (!lock || std::ranges::none_of(each.journal.read(), is_it)) continue;
        each.journal.begin(each.run, true);
        each.journal.mark(state_after(each.outcome));
    }
}

}  // namespace

void tune_cards(std::span<const Card> cards, std::span<const Algorithm> algorithms, const Config& config,
                const Options& options, const std::function<void(const Summary&)>& on_summary) {
    std::optional<Error> first_failure;
    const auto carry_on = [&](bool after_bad_input, const auto& step) {
        try {
            step();
        } catch (const Error& error) {
            const Status status = error.status();
            if (status == Status::cancelled || status == Status::file_failed) throw;
            if ((status == Status::bad_input && !after_bad_input) || cards.size() * algorithms.size() == 1) throw;
            log::write(log::Level::warning, error.what());
            if (!first_failure) first_failure = error;
        }
    };

    check_tuned_file();
    std::vector<Task> tasks;
    for (const Card& card : cards) {
        for (const Algorithm& algorithm : algorithms)
            carry_on(false, [&] { add_task(tasks, card, algorithm, config, options); });
    }
    if (tasks.empty() && !first_failure) throw Error{Status::bad_input, "the config leaves nothing to tune"};
    if (tasks.size() > 1)
        log::info("{} runs of {:g} s each; Ctrl-C loses one trial", tasks.size(), options.goal.seconds);

    os::catch_interrupts();
    std::vector<DecidedRun> decided;
    for (const Task& task : tasks) carry_on(true, [&] { on_summary(run_task(task, config, options, decided)); });
    end_decided_runs(decided);
    if (first_failure) throw Error{*first_failure};
}

}  // namespace cnocl::autotune
