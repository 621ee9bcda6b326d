#include "autotune/children/supervisor.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "autotune/output/progress.hpp"
#include "autotune/search/tuning_run.hpp"
#include "support/log.hpp"
#include "support/process.hpp"
#include "support/status_line.hpp"

namespace cnocl::autotune {
namespace {

/// The last trial may overrun the budget by this share of it.
constexpr double grace_share = 0.08;

/// A resumed run has at least this share of its budget left.
constexpr double least_share_left = 0.4;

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
        : task_{task}, space_{space}, journal_{journal}, budget_s_{task.goal.seconds} {
        read_trials();
        end_ = seconds_now() + std::max(budget_s_ - spent_s_, least_share_left * budget_s_);
    }

    /// Returns whether the search is over.
    bool run_child() {
        task_.goal.seconds = spent_s_ + (is_sweeping_ ? budget_s_ : end_ - seconds_now());
        os::Child child{os::own_executable(), child_arguments(task_)};
        ChildNews news;
        double heard_at = seconds_now();
        double longest_silence = 120;  // Until the first batch has shown how slow this driver's compiler is.
        for (const double start = heard_at;;) {
            const std::optional<int> status = child.wait(std::chrono::milliseconds{20});
            if (const auto latest = find_news(child.output());
                latest && (latest->number != news.number || latest->is_done)) {
                if (latest->is_cooling && !news.is_cooling)
                    log::warning("{} is too hot, and pauses; the trial under way is done again",
                                 label(space_.device()));
                heard_at = seconds_now();
                news = *latest;
                if (news.trials != trials_.size()) read_trials();
                if (!trials_.empty() && longest_silence == 120)
                    longest_silence = std::max(std::clamp(budget_s_ / 4, 10.0, 30.0), 3 * (heard_at - start));
            }
            is_sweeping_ = task_.goal.sweep && news.under_way.stage == TrialStage::screen;
            if (is_sweeping_) end_ = seconds_now() + budget_s_;
            line_.show(progress_text(news.under_way.stage, trials_, budget_s_ - (end_ - seconds_now()), budget_s_));

            if (news.is_done && !news.failure.empty()) throw Error{Status::device_failed, news.failure};
            if (news.is_done) return true;
            if (status && news.number == 0) throw Error{Status::device_failed, crash_reason(*status, child.output())};
            if (status) return blame(news, TrialStatus::crashed, crash_reason(*status, child.output()));
            if (os::interrupted() || seconds_now() > end_ + grace_share * budget_s_) break;
            if (seconds_now() - heard_at > longest_silence) {
                return blame(news, TrialStatus::timeout, fmt::format("no progress in {:.0f} s", longest_silence));
            }
        }
        return true;
    }

private:
    void read_trials() {
        const History history = read_history(space_, journal_, task_.goal.objective);
        for (std::size_t i = is_first_read_ ? SIZE_MAX : trials_.size(); i < history.trials().size(); ++i) {
            const Trial& trial = history.trials()[i];
            if (trial.status == TrialStatus::ok || trial.seconds == 0) continue;
            line_.erase();
            log::write(log::Level::info, failure_text(trial, space_.baseline()));
        }
        is_first_read_ = false;
        trials_ = history.trials();
        spent_s_ = history.spent_seconds();
    }

    bool blame(const ChildNews& news, TrialStatus status, const std::string& reason) {
        const Trial trial{news.under_way.stage, news.under_way.candidate, status, reason};
        journal_.add(trial);
        line_.erase();
        log::write(log::Level::info, failure_text(trial, space_.baseline()));
        read_trials();
        return seconds_now() >= end_;
    }

    ChildTask task_;
    const Space& space_;
    const Journal& journal_;
    const double budget_s_;
    double end_ = 0;
    double spent_s_ = 0;
    bool is_sweeping_ = false;
    bool is_first_read_ = true;
    std::vector<Trial> trials_;
    StatusLine line_{std::chrono::seconds{10}};
};

}  // namespace

void supervise_search(const ChildTask& task, const Space& space, const Journal& journal) {
    for (Supervisor supervisor{task, space, journal}; !supervisor.run_child();) continue;
    journal.note_stop();
    if (os::interrupted()) throw Error{Status::cancelled, "interrupted; the same command will resume from here"};
}

}  // namespace cnocl::autotune
