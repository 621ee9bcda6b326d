#include "autotune/search/search.hpp"

#include <algorithm>
#include <cmath>

namespace cnocl::autotune {
namespace {

constexpr std::size_t least_baseline_trials = 2;
constexpr std::size_t least_final_rounds = 3;
constexpr std::size_t most_final_rounds = 8;

class Search {
public:
    Search(History& history, const Goal& goal, TrialRunner& runner)
        : history_{history}, space_{history.space()}, goal_{goal}, runner_{runner} {}

    void sweep() {
        for (const Candidate& candidate : space_.all()) {
            while (count(candidate, TrialStage::screen) == 0 && !history_.is_ruled_out(candidate)) {
                attempt({TrialStage::screen, candidate, 0, HUGE_VAL});
            }
        }
    }

    void climb() {
        const Candidate& baseline = space_.baseline();
        while (!is_over_ && history_.standing(baseline, TrialStage::full).runs < least_baseline_trials &&
               count(baseline, TrialStage::full) < 2 * least_baseline_trials) {
            attempt({TrialStage::full, baseline, 0, seconds_left()});
        }
        if (const auto swept = history_.standings(TrialStage::screen); !swept.empty()) race(swept.front().candidate);
        // Double steps pass over neighbours that only tie. The climb ends once neither kind of step has gained.
        for (int steps = 2, idle_passes = 0; idle_passes < 2 && may_climb(); steps = 3 - steps) {
            bool gained = false;
            for (const Group& group : space_.groups()) gained = walk(group, steps) || walk(group, -steps) || gained;
            idle_passes = gained ? 0 : idle_passes + 1;
        }
    }

    /// The leader or, if that is the baseline, the best of the others.
    [[nodiscard]] std::optional<Candidate> best_challenger() const {
        if (history_.leader() != space_.baseline()) return history_.leader();
        for (const Standing& each : history_.standings(TrialStage::full)) {
            if (each.status == TrialStatus::ok && each.candidate != space_.baseline()) return each.candidate;
        }
        return std::nullopt;
    }

    void finals(const Candidate& challenger) {
        const Candidate& baseline = space_.baseline();
        while (!is_over_ && !history_.is_ruled_out(challenger)) {
            const std::size_t theirs = count(challenger, TrialStage::final);
            const std::size_t own = count(baseline, TrialStage::final);
            const bool is_clear = history_.is_worse(baseline, challenger, TrialStage::final) ||
                                  history_.is_worse(challenger, baseline, TrialStage::final);
            if (std::min(own, theirs) >= (is_clear ? least_final_rounds : most_final_rounds)) return;
            attempt({TrialStage::final, theirs <= own ? challenger : baseline, 0, seconds_left()});
        }
    }

    [[nodiscard]] bool is_over() const { return is_over_; }

private:
    bool walk(const Group& group, int steps) {
        bool gained = false;
        while (const std::optional<Candidate> challenger = space_.moved(history_.leader(), group, steps)) {
            if (!race(*challenger)) break;
            gained = true;
        }
        return gained;
    }

    /// Returns whether the challenger has taken the lead.
    bool race(const Candidate& challenger) {
        while (may_climb() && history_.is_racing(challenger)) {
            const Candidate leader = history_.leader();
            const double rate = history_.standing(leader, TrialStage::full).hashes_per_s;
            const bool is_new = count(challenger, TrialStage::full) == 0;
            if (is_new && has_lost_too_much()) {
                attempt({TrialStage::full, leader, 0, seconds_left()});
            } else {
                attempt({TrialStage::full, challenger, rate, seconds_left() - finals_seconds() / 2});
            }
        }
        return history_.leader() == challenger;
    }

    void attempt(const TrialRequest& request) {
        const std::optional<Trial> trial = request.seconds_left > 0 ? runner_.run(request) : std::nullopt;
        if (trial) history_.add(*trial);
        if (!trial) unrecorded_seconds_ += std::max(request.seconds_left, 0.0);
        is_over_ = seconds_left() <= 0;
    }

    [[nodiscard]] std::size_t count(const Candidate& candidate, TrialStage stage) const {
        return history_.trials_of(candidate, stage).size();
    }

    [[nodiscard]] double seconds_left() const { return goal_.seconds - history_.spent_seconds() - unrecorded_seconds_; }

    /// Time for the least number of final rounds and for two that are disturbed, judging by the first trials of the
    /// baseline and the leader.
    [[nodiscard]] double finals_seconds() const {
        double round_seconds = 0;
        for (const Candidate& each : {space_.baseline(), history_.leader()}) {
            const std::span<const Trial> own = history_.trials_of(each, TrialStage::full);
            if (!own.empty()) round_seconds += own.front().seconds;
        }
        return std::min((least_final_rounds + 2) * round_seconds, goal_.seconds / 2);
    }

    [[nodiscard]] bool may_climb() const {
        const bool finals_began = !history_.trials().empty() && history_.trials().back().stage == TrialStage::final;
        return !finals_began && seconds_left() > finals_seconds();
    }

    [[nodiscard]] bool has_lost_too_much() const {
        const double usual =
            history_.standing(space_.baseline(), TrialStage::full).hashes_per_s * history_.spent_seconds();
        return history_.hashes_done() < (1 - goal_.loss_limit) * usual;
    }

    History& history_;
    const Space& space_;
    const Goal& goal_;
    TrialRunner& runner_;
    double unrecorded_seconds_ = 0;  ///< Of trials that were given up.
    bool is_over_ = false;
};

}  // namespace

void run_search(History& history, const Goal& goal, TrialRunner& runner) {
    Search search{history, goal, runner};
    if (goal.sweep) search.sweep();
    search.climb();
    while (const std::optional<Candidate> challenger = search.best_challenger()) {
        search.finals(*challenger);
        if (search.is_over() || !history.is_ruled_out(*challenger)) return;
    }
}

bool run_finals(History& history, Goal goal, TrialRunner& runner, const Candidate& challenger) {
    goal.seconds *= 2;
    Search{history, goal, runner}.finals(challenger);
    const auto rounds = [&](const Candidate& each) { return history.trials_of(each, TrialStage::final).size(); };
    return history.is_ruled_out(challenger) ||
           std::min(rounds(challenger), rounds(history.space().baseline())) >= least_final_rounds;
}

}  // namespace cnocl::autotune
