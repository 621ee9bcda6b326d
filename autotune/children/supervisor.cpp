#include "autotune/children/supervisor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "autotune/output/progress.hpp"
#include "autotune/search/tuning_run.hpp"
#include "support/clock.hpp"
#include "support/log.hpp"
#include "support/process.hpp"
#include "support/status_line.hpp"

namespace cnocl::autotune {
namespace {

/// The last trials may overrun the budget by this share of it.
constexpr double grace_share = 0.08;

/// A resumed run has at least this share of its budget left.
constexpr double least_share_left = 0.4;

/// A child that makes no progress for this long hangs. The first trial shows how slow the card and its compiler are,
/// and sets a shorter limit.
constexpr double first_silence_limit_s = 120;

/// The child's exit status and the last line that it printed.
std::string crash_reason(int status, std::string_view output) {
    constexpr std::size_t most_letters = 200;
    output = output.substr(0, output.find_last_not_of("\r\n") + 1);
    output = output.substr(output.rfind('\n') + 1, most_letters);
    if (output.starts_with("cnocl-news")) output = {};
    return fmt::format("the trial's process ended with status {}{}{}", status, output.empty() ? "" : ": ", output);
}

class Supervisor {
public:
    Supervisor(const ChildTask& task, const Space& space, const Journal& journal)
        : task_{task}, space_{space}, journal_{journal}, budget_s_{task.goal.seconds}, trials_{finished_trials()} {
        const double spent_s = read_history(space, journal, task.goal.objective).spent_seconds();
        end_ = seconds_now() + std::max(budget_s_ - spent_s, least_share_left * budget_s_);
    }

    /// Returns whether the search is over.
    bool run_child() {
        task_.goal.seconds = end_ - seconds_now();
        os::Child child{os::own_executable(), child_arguments(task_)};
        news_ = {.under_way = {task_.goal.sweep ? TrialStage::screen : TrialStage::full}};
        started_at_ = heard_at_ = seconds_now();
        double looked_at = started_at_;
        while (true) {
            const double before = std::exchange(looked_at, seconds_now());
            if (news_.is_cooling) end_ += looked_at - before;  // Cooling does not use up the budget.
            const std::optional<int> status = child.wait(std::chrono::milliseconds{20});
            if (const std::optional<ChildNews> latest = find_news(child.output())) take(*latest);
            if (news_.under_way.stage == TrialStage::screen) end_ = seconds_now() + budget_s_;  // A sweep is free.
            line_.show(progress_text(news_.under_way.stage, trials_, budget_s_ - (end_ - seconds_now()), budget_s_));

            if (!news_.failure.empty()) throw Error{Status::device_failed, news_.failure};
            if (news_.is_done) return true;
            if (status && news_.number == 0) throw Error{Status::device_failed, crash_reason(*status, child.output())};
            if (status) return blame(TrialStatus::crashed, crash_reason(*status, child.output()));
            if (os::interrupted() || seconds_now() > end_ + grace_share * budget_s_) return true;
            if (const double limit = silence_limit_s_.value_or(first_silence_limit_s);
                seconds_now() - heard_at_ > limit) {
                if (news_.number == 0)
                    throw Error{Status::device_failed, label(space_.device()) + " does not answer; run cnocl check"};
                return blame(TrialStatus::timeout, fmt::format("no progress in {:.0f} s", limit));
            }
        }
    }

private:
    void take(const ChildNews& latest) {
        const ChildNews before = std::exchange(news_, latest);
        if (latest.number == before.number && !latest.is_done) return;
        heard_at_ = seconds_now();
        if (latest.is_cooling && !before.is_cooling) {
            line_.erase();
            log::warning("{} is too hot, and pauses; the trial under way is done again", label(space_.device()));
        }
        if (latest.trials != before.trials || latest.is_done) catch_up();
        if (latest.trials > 0 && !silence_limit_s_) {
            silence_limit_s_ = std::max(std::clamp(budget_s_ / 4, 10.0, 30.0), 3 * (heard_at_ - started_at_));
        }
    }

    /// The journal shows the candidate under way as crashed, so crashes are left out.
    [[nodiscard]] std::vector<Trial> finished_trials() const {
        const std::vector<TuningRun> runs = journal_.read();
        std::vector<Trial> trials = runs.empty() ? std::vector<Trial>{} : runs.back().trials;
        std::erase_if(trials, [](const Trial& trial) { return trial.status == TrialStatus::crashed; });
        return trials;
    }

    void catch_up() {
        const std::size_t known = std::exchange(trials_, finished_trials()).size();
        for (std::size_t i = known; i < trials_.size(); ++i) {
            if (trials_[i].status != TrialStatus::ok) report(trials_[i]);
        }
    }

    void report(const Trial& failure) {
        line_.erase();
        log::write(log::Level::info, failure_text(failure, space_.baseline()));
    }

    /// Records the failure as a trial of the candidate under way. Returns whether the time is up.
    bool blame(TrialStatus status, const std::string& reason) {
        const Trial trial{news_.under_way.stage, news_.under_way.candidate, status, reason};
        journal_.add(trial);
        catch_up();
        if (status == TrialStatus::crashed) report(trial);
        return seconds_now() >= end_;
    }

    ChildTask task_;
    const Space& space_;
    const Journal& journal_;
    const double budget_s_;
    std::vector<Trial> trials_;
    double end_ = 0;
    std::optional<double> silence_limit_s_;
    ChildNews news_;  ///< The latest from the child that runs now.
    double started_at_ = 0;
    double heard_at_ = 0;
    StatusLine line_{std::chrono::seconds{10}};
};

}  // namespace

void supervise_search(const ChildTask& task, const Space& space, const Journal& journal) {
    for (Supervisor supervisor{task, space, journal}; !supervisor.run_child();) continue;
    journal.note_stop();
    if (os::interrupted()) throw Error{Status::cancelled, "interrupted; the same command will resume from here"};
}

}  // namespace cnocl::autotune
