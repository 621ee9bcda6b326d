#include "autotune/children/tune_cards.hpp"

#include <fmt/format.h>

#include <algorithm>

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

void add_task(std::vector<Task>& tasks, const Card& card, const Algorithm& algorithm, const Options& options) {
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
    const Space space{device, algorithm, candidate_of(start.streams), options.pins, plan.tuning.memory_bytes};
    if (options.goal.sweep) std::ignore = space.all();  // Refuses one that is too large, before it begins.
    tasks.push_back({{device}, space, plan});
}

/// The keys that the config sets, and a tuned result therefore cannot.
std::vector<std::string_view> configured_keys(const Plan& plan) {
    std::vector<std::string_view> keys;
    for (const auto& [key, origin] : plan.streams.front().origins) {
        if (origin == Origin::config && key != "launch_ms" && key != "deadline_ms") keys.push_back(key);
    }
    return keys;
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
    const TuningTerms& terms = task.plan.tuning;
    std::string flags = fmt::format("{}{}", options.goal.objective == Objective::efficiency ? ", efficiency" : "",
                                    options.generic ? ", generic" : "");
    for (const std::string& limit : terms.limits) flags += ", " + limit;
    const TuningRun run = open_run(task.space, journal, setup_of(device, flags, options.pins), !options.fresh);
    const ChildTask child{
        device, task.space.algorithm(), run.baseline, options.pins, terms.memory_bytes, task.plan.limits, options.goal};
    Summary summary{
        {device, child.algorithm, run.baseline, options.pins, terms.memory_bytes}, task.cards, options.goal.objective};
    summary.resumed = run.trials.size();
    summary.journal = journal.file();
    log::info("tuning {}{}{}", title(task.space),
              task.cards.size() > 1 ? fmt::format(", for all {} cards of its kind", task.cards.size()) : "",
              run.trials.empty() ? "" : fmt::format(", resuming after {} trials", run.trials.size()));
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
    summary.saving =
        options.save ? save_winner(task.plan, history, summary.objective, options.pins) : Saving::not_wanted;
    if (summary.saving == Saving::too_short) return summary;  // With more time, the run resumes.
    journal.mark(TuningRun::State::decided);
    if (const std::vector<std::string_view> configured = configured_keys(task.plan); !configured.empty()) {
        log::warning("the config comes before tuned results, and sets {}; remove that to use the result",
                     fmt::join(configured, ", "));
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
