#include "autotune/children/tune_cards.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "autotune/children/child_runner.hpp"
#include "autotune/output/progress.hpp"
#include "autotune/search/tuning_run.hpp"
#include "backend/gpus/sensors.hpp"
#include "backend/mining/status_file.hpp"
#include "backend/plan/tuned.hpp"
#include "support/error.hpp"
#include "support/log.hpp"
#include "support/status_line.hpp"

namespace cnocl::autotune {
namespace {

/// One kind of card and one algorithm.
struct Task {
    std::vector<opencl::Description> cards;
    Space space;
    std::vector<std::string_view> configured;  ///< The keys that the config sets, and a tuned result therefore cannot.
};

Task make_task(const opencl::Description& device, const Algorithm& algorithm, const Plan& plan, const Pins& pins) {
    Task task{{device}, Space{device, algorithm, candidate_of(plan), pins, {plan.tuning.memory_bytes}}};
    for (const auto& [key, origin] : plan.streams.front().origins) {
        if (origin == Origin::config) task.configured.push_back(key);
    }
    return task;
}

void add_task(std::vector<Task>& tasks, const Card& card, const Algorithm& algorithm, const Options& options) {
    const opencl::Description& device = card.device.description;
    const Plan plan =
        options.generic ? make_plan(device, algorithm, {.generic_profile = true}) : card.planner(algorithm);
    if (plan.streams.empty()) return log::warning("{}, so it is not tuned", plan.summary);
    const auto twin = std::find_if(tasks.begin(), tasks.end(), [&](const Task& task) {
        return tuned_key(task.space.device(), task.space.algorithm()).matches(tuned_key(device, algorithm));
    });
    if (twin != tasks.end()) return twin->cards.push_back(device);
    if (options.goal.objective == Objective::efficiency && !find_sensors(device.pci).watts) {
        throw Error{Status::bad_input,
                    fmt::format("the driver reports no power for {}; use --objective speed", label(device))};
    }
    tasks.push_back(make_task(device, algorithm, plan, options.pins));
}

void warn_of_miners(const opencl::Description& device) {
    for (const CardStatus& status : read_statuses()) {
        const bool same = device.pci.empty() ? status.index == device.index : status.pci == device.pci;
        if (!same) continue;
        log::warning("{} is in use by a miner (process {}), which spoils the measurements; stop it first",
                     label(device), status.pid);
    }
}

std::vector<Trial> run_trials(const Space& space, const Journal& journal, const Goal& goal, const TuningRun& run) {
    StatusLine line{std::chrono::seconds{10}};
    std::optional<Tuner> tuner;
    std::size_t reported = run.trials.size();
    ChildRunner runner{
        os::own_executable(), space, journal, spent_seconds(run, goal.seconds, 0.6), [&](TrialStage stage) {
            for (const std::vector<Trial>& trials = tuner->trials(); reported < trials.size(); ++reported) {
                if (trials[reported].status == TrialStatus::ok) continue;
                line.erase();
                log::write(log::Level::info, failure_text(trials[reported], space.start()));
            }
            line.show(progress_text(stage, tuner->trials(), runner.now(), tuner->end()));
        }};
    tuner.emplace(space, goal, runner, run.trials).run();
    return tuner->trials();
}

Summary run_task(const Task& task, const Options& options) {
    const opencl::Description& device = task.space.device();
    const Journal journal{device, task.space.algorithm()};
    warn_of_miners(device);
    const std::unique_ptr<os::FileLock> lock = journal.try_lock();
    if (!lock) {
        throw Error{Status::device_failed, fmt::format("another tuner or a miner is tuning {}, or a card like it; its "
                                                       "result will serve both, so wait for it or stop it",
                                                       title(task.space))};
    }
    const std::string flags = fmt::format("{}{}", options.goal.objective == Objective::efficiency ? ", efficiency" : "",
                                          options.generic ? ", generic" : "");
    const TuningRun run = open_run(task.space, journal, setup_of(device, flags, options.pins), !options.fresh);
    Summary summary{task.space.narrowed(run.usual, {}), task.cards, options.goal.objective, run.trials,
                    run.trials.size()};
    summary.journal = journal.file();
    log::info("tuning {}{}{}", title(task.space),
              task.cards.size() > 1 ? fmt::format(", for all {} cards of its kind", task.cards.size()) : "",
              run.trials.empty() ? "" : fmt::format(", resuming after {} trials", run.trials.size()));
    if (run.state == TuningRun::State::open) summary.trials = run_trials(summary.space, journal, options.goal, run);

    summary.decision = decide(summary.space, summary.trials, summary.objective);
    const std::optional<RankedCandidate>& winner = summary.decision.winner;
    if (!winner) {
        journal.mark(TuningRun::State::closed);
        throw Error{Status::device_failed,
                    fmt::format("no settings worked for {}, so nothing is saved; try cnocl check, "
                                "and see the reasons in {}",
                                title(task.space), journal.file().string())};
    }
    summary.saving =
        options.save ? save_winner(summary.space, summary.trials, *winner, options.pins) : Saving::not_wanted;
    if (summary.saving == Saving::too_short) return summary;  // With more time, the run resumes.
    journal.mark(TuningRun::State::decided);
    if (!task.configured.empty()) {
        log::warning("the config comes before tuned results, and sets {}; remove that, or paste the config below",
                     fmt::join(task.configured, ", "));
    }
    return summary;
}

/// Leaves out a journal in which another tuner has begun a run of its own since.
void close_decided_runs(std::span<const Journal> journals) {
    for (const Journal& journal : journals) {
        const std::unique_ptr<os::FileLock> lock = journal.try_lock();
        const std::vector<TuningRun> runs = journal.read();
        if (lock && !runs.empty() && runs.back().state == TuningRun::State::decided) {
            journal.mark(TuningRun::State::closed);
        }
    }
}

}  // namespace

void tune_cards(std::span<const Card> cards, std::span<const Algorithm> algorithms, const Options& options,
                const std::function<void(const Summary&)>& on_summary) {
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
            carry_on(false, [&] { add_task(tasks, card, algorithm, options); });
    }
    if (tasks.empty() && !first_failure) throw Error{Status::bad_input, "the config leaves nothing to tune"};
    if (tasks.size() > 1)
        log::info("{} runs of {:g} s each; Ctrl-C loses one trial", tasks.size(), options.goal.seconds);

    os::catch_interrupts();
    std::vector<Journal> decided;
    for (const Task& task : tasks) {
        carry_on(true, [&] {
            const Summary summary = run_task(task, options);
            if (summary.saving != Saving::too_short) decided.emplace_back(summary.journal);
            on_summary(summary);
        });
    }
    close_decided_runs(decided);
    if (first_failure) throw Error{*first_failure};
}

}  // namespace cnocl::autotune
