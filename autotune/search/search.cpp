#include "autotune/search/search.hpp"

#include <algorithm>
#include <cmath>

namespace cnocl::autotune {
namespace {

/// Finals that end within this share of a draw have nothing more to show.
constexpr double draw_margin = 0.02;

/// Challengers that small steps reach late or never: the rival, the best of a sweep, and two for cards that a first
/// plan suits badly. Some drivers let their queues take turns, and some cards slow down beyond a part of their memory.
std::vector<Candidate> outsiders(const History& history) {
    const Space& space = history.space();
    const std::optional<Candidate> one_stream = space.moved(space.baseline(), {"streams"}, -5);
    const std::optional<Candidate> quarter_of_the_hashes = space.moved(space.baseline(), {"intensity"}, -4);
    std::vector<Candidate> list;
    for (const std::optional<Candidate>& each : {space.rival(), one_stream, quarter_of_the_hashes}) {
        if (each) list.push_back(*each);
    }
    const std::vector<Standing> swept = history.standings(TrialStage::screen);
    if (!swept.empty()) list.push_back(swept.front().candidate);
    return list;
}

/// Whether the candidate has yet to take the lead, or to be dropped.
bool is_challenging(const History& history, const Candidate& candidate) {
    const std::string identity = history.space().identity(candidate);
    return identity != history.space().identity(history.leader()) && !history.is_ruled_out(candidate) &&
           !history.climb().is_dropped(identity);
}

bool has_challengers(const History& history) {
    for (const Group& group : history.space().groups()) {
        for (const int steps : {2, -2, 1, -1}) {
            const std::optional<Candidate> neighbour = history.space().moved(history.leader(), group, steps);
            if (neighbour && is_challenging(history, *neighbour)) return true;
        }
    }
    return std::ranges::any_of(outsiders(history), [&](const auto& each) { return is_challenging(history, each); });
}

bool is_climb_over(const History& history) {
    return !history.climb().has_open_laps() && !has_challengers(history);
}

bool are_finals_over(const History& history, const Candidate& finalist) {
    const Race& finals = history.finals();
    const std::string identity = history.space().identity(finalist);
    return history.is_ruled_out(finalist) || finals.has_won(identity) ||
           (!finals.has_open_laps() && finals.is_dropped(identity));
}

class Search {
public:
    Search(History& history, const Goal& goal, TrialRunner& runner)
        : history_{history}, space_{history.space()}, goal_{goal}, runner_{runner} {}

    void sweep() {
        for (const Candidate& candidate : space_.all()) {
            while (history_.trials_of(candidate, TrialStage::screen).empty() && !history_.is_ruled_out(candidate)) {
                attempt({TrialStage::screen, candidate, 0, HUGE_VAL});
            }
        }
    }

    void climb() {
        const Candidate& baseline = space_.baseline();
        while (may_climb() && history_.trials_of(baseline, TrialStage::full).size() < 2 &&
               history_.standing(baseline, TrialStage::full).runs == 0) {
            run(TrialStage::full, baseline);
        }
        // Double steps pass over neighbours that only tie, so they take turns with single ones.
        for (int steps = 2; may_climb() && !is_climb_over(history_); steps = 3 - steps) {
            has_challengers(history_) ? pass(steps) : run(TrialStage::full, history_.leader());
        }
        if (!have_finals_begun() && history_.climb().has_open_win()) run(TrialStage::full, history_.leader());
    }

    void finals(const Candidate& finalist) {
        const std::string identity = space_.identity(finalist);
        while (seconds_left() > 0 && !are_finals_over(history_, finalist))
            run(TrialStage::final, history_.finals().needs_leader(identity) ? space_.baseline() : finalist);
    }

private:
    void pass(int steps) {
        const Candidate leader = history_.leader();
        for (const Candidate& outsider : outsiders(history_)) {
            // Its size is only a guess, and on a slow card one run has no time for a second pass.
            if (race(outsider)) walk({"intensity"}, 1);
        }
        for (const Group& group : space_.groups()) {
            if (!walk(group, steps)) walk(group, -steps);
        }
        idle_passes_ = history_.leader() == leader ? idle_passes_ + 1 : 0;
    }

    bool walk(const Group& group, int steps) {
        bool gained = false;
        while (const std::optional<Candidate> challenger = space_.moved(history_.leader(), group, steps)) {
            if (!race(*challenger)) break;
            gained = true;
        }
        return gained;
    }

    /// A new challenger gets a trial, and more for as long as it is ahead. Once neither kind of step gains that way,
    /// each pass gives one more to those that lost. Returns whether the challenger has taken the lead.
    bool race(const Candidate& challenger) {
        const Race& climb = history_.climb();
        const std::string identity = space_.identity(challenger);
        bool is_due = climb.is_new(identity) || idle_passes_ >= 2;
        bool is_ahead = climb.is_ahead(identity);
        while ((is_due || is_ahead) && may_climb() && is_challenging(history_, challenger)) {
            const Candidate leader = history_.leader();
            const std::span<const Trial> laps = history_.trials_of(leader, TrialStage::full);
            if (laps.empty() || climb.needs_leader(identity) || (is_due && has_lost_too_much())) {
                run(TrialStage::full, leader);
            } else {
                attempt(
                    {TrialStage::full, challenger, laps.back().hashes_per_s, seconds_left() - finals_seconds() / 2});
                is_due = false;
            }
            if (climb.share(identity) > 0) is_ahead = climb.is_ahead(identity);  // A void comparison is done again.
        }
        return space_.identity(history_.leader()) == identity;
    }

    /// For a candidate that is waited for however long it takes.
    void run(TrialStage stage, const Candidate& candidate) { attempt({stage, candidate, 0, seconds_left()}); }

    void attempt(const TrialRequest& request) {
        const std::optional<Trial> trial = request.seconds_left > 0 ? runner_.run(request) : std::nullopt;
        const Candidate leader = history_.leader();
        if (trial) history_.add(*trial);
        if (history_.leader() != leader) idle_passes_ = 0;
        if (!trial) unrecorded_seconds_ += std::max(request.seconds_left, 0.0);
    }

    [[nodiscard]] double seconds_left() const { return goal_.seconds - history_.spent_seconds() - unrecorded_seconds_; }

    /// Judging by the first trials of the baseline and the leader.
    [[nodiscard]] double finals_seconds() const {
        if (history_.leader() == space_.baseline()) return 0;
        double round_seconds = 0;
        for (const Candidate& each : {space_.baseline(), history_.leader()}) {
            const std::span<const Trial> own = history_.trials_of(each, TrialStage::full);
            if (!own.empty()) round_seconds += own.front().seconds;
        }
        return std::min(goal_.final_rounds * round_seconds, goal_.seconds / 2);
    }

    [[nodiscard]] bool have_finals_begun() const {
        return !history_.trials_of(space_.baseline(), TrialStage::final).empty();
    }

    [[nodiscard]] bool may_climb() const { return !have_finals_begun() && seconds_left() > finals_seconds(); }

    /// A quarter of what the search may lose is there from the start, or its first slow challengers would hold it up.
    [[nodiscard]] bool has_lost_too_much() const {
        const double rate = history_.standing(space_.baseline(), TrialStage::full).hashes_per_s;
        const double lost = rate * history_.spent_seconds() - history_.hashes_done();
        return lost > goal_.loss_limit * rate * std::max(history_.spent_seconds(), goal_.seconds / 4);
    }

    History& history_;
    const Space& space_;
    const Goal& goal_;
    TrialRunner& runner_;
    double unrecorded_seconds_ = 0;  ///< Of trials that were given up.
    int idle_passes_ = 0;            ///< Since the lead last changed.
};

}  // namespace

void run_search(History& history, const Goal& goal, TrialRunner& runner) {
    Search search{history, goal, runner};
    if (goal.sweep) search.sweep();
    search.climb();
    // A finalist that is ruled out gives its place to the leader before it.
    while (history.leader() != history.space().baseline()) {
        const Candidate finalist = history.leader();
        search.finals(finalist);
        if (!history.is_ruled_out(finalist)) return;
    }
}

bool run_finals(History& history, Goal goal, TrialRunner& runner, const Candidate& challenger) {
    goal.seconds *= 2;
    Search{history, goal, runner}.finals(challenger);
    return are_finals_over(history, challenger);
}

Outcome outcome_of(const History& history) {
    const Candidate leader = history.leader();
    const std::string identity = history.space().identity(leader);
    if (leader != history.space().baseline() && !history.finals().has_won(identity)) {
        const double share = history.finals().share(identity);
        if (!are_finals_over(history, leader) || share > 1 + draw_margin) return Outcome::unfinished;
        if (share < 1 - draw_margin) return Outcome::misled;
    }
    return is_climb_over(history) ? Outcome::finished : Outcome::unfinished;
}

}  // namespace cnocl::autotune
