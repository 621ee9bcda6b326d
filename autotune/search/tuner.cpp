#include "autotune/search/tuner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "autotune/search/search.hpp"
#include "support/error.hpp"

namespace cnocl::autotune {
namespace {

/// The finals get this share of the budget: down to half as much if trials are quick, up to twice if they are slow.
constexpr double finals_share = 0.3;
/// Screening gets this share of the time before the finals.
constexpr double screening_share = 0.67;
/// The last final trial may overrun the budget by this share of it.
constexpr double grace_share = 0.06;
/// A screen's estimate can be 4% off, so every candidate within 4% of the best estimate goes on to full size.
constexpr double contender_share = 0.96;
constexpr double least_rounds = 3;
constexpr double most_rounds = 10;  // With time for more, each trial is longer instead.
constexpr double most_finalists = 5;
constexpr std::size_t looking_ahead = 4;
constexpr std::size_t most_swept = 100000;

/// Breaks ties, so that noise does not carry the search across a plateau: a third more memory counts as 0.3% slower,
/// and so does each departure from the default.
double preference(const Space& space, const Candidate& candidate) {
    const auto departures = std::count_if(knobs().begin(), knobs().end(), [&](const Knob& knob) {
        return !knob.candidates.empty() && candidate.get(knob) != space.start().get(knob);
    });
    return std::pow(static_cast<double>(space.bytes(candidate)), -0.01) * std::pow(0.997, departures);
}

}  // namespace

Tuner::Tuner(const Space& space, const Goal& goal, TrialRunner& runner, std::vector<Trial> earlier)
    : space_{space},
      goal_{goal},
      runner_{runner},
      trials_{std::move(earlier)},
      end_{goal.seconds},
      timeout_s_{std::max(120.0, goal.seconds / 4)} {}

void Tuner::run() {
    const std::vector<Candidate> swept = goal_.sweep ? space_.all(most_swept) : std::vector<Candidate>{};
    measure_default();
    if (!goal_.screens) {
        // Search until the earliest time at which the finals may start. By then large candidates have shown how long
        // the finals need, so search on until they do start.
        search(space_, TrialStage::full, end_ - 2 * finals_share * goal_.seconds);
        search(space_, TrialStage::full, start_of_finals());
        return run_finals();
    }
    if (goal_.sweep) sweep(swept);
    const Space same_streams = space_.narrowed(space_.start(), {{"streams", {space_.start().streams}}});
    double start = trials_.front().seconds;  // The first trial's slow builds do not count as screening.
    // Leave the finals at least their usual share, since larger candidates will take longer than the default.
    double finals = std::min(start_of_finals(), end_ - finals_share * goal_.seconds);
    // Screen, then search at full size. If that ends early, repeat both for as long as they find something to try.
    for (std::size_t known = 0; std::exchange(known, trials_.size()) < trials_.size();) {
        if (!goal_.sweep) search(same_streams, TrialStage::screen, start + screening_share * (finals - start));
        const Space overlapping = choose_start(contenders());
        finals = start_of_finals();
        search(overlapping, TrialStage::full, finals);
        start = runner_.now();
    }
    run_finals();
}

/// Leaves time for three rounds of all finalists if trials are quick, and of two finalists if they are slow.
double Tuner::start_of_finals() const {
    const double rounds_s = least_rounds * typical_seconds(TrialStage::full);
    const double usual_s = finals_share * goal_.seconds;
    const double least_s = std::clamp(most_finalists * rounds_s, usual_s / 2, usual_s);
    return end_ - std::clamp(2 * rounds_s, least_s, 2 * usual_s);
}

/// The screen runs first and compiles the kernels, so that the full trial takes as long as later full trials will.
void Tuner::measure_default() {
    for (const TrialStage stage : {TrialStage::screen, TrialStage::full}) {
        if (stage == TrialStage::screen && !goal_.screens) continue;
        if (tried(stage, space_.start()) || attempt(stage, {&space_.start(), 1}, goal_.sweep ? HUGE_VAL : end_))
            continue;
        throw Error{Status::bad_input,
                    fmt::format("{:g} seconds are too few for one trial of {} on {}; raise --seconds", goal_.seconds,
                                space_.algorithm().name, label(space_.device()))};
    }
    timeout_s_ = std::clamp(goal_.seconds / 4, 5.0, 30.0);
    for (const Trial& trial : trials_) {
        if (trial.candidate != space_.start() || trial.stage == TrialStage::final) continue;
        // Even a failed trial shows how long this driver takes to compile. One that hung does not.
        timeout_s_ = std::max(timeout_s_, trial.status == TrialStatus::timeout ? 30 : 3 * trial.seconds);
    }
}

void Tuner::sweep(std::vector<Candidate> list) {
    std::set<std::string> done;
    for (const Trial& trial : trials_) {
        if (trial.stage == TrialStage::screen) done.insert(space_.identity(trial.candidate));
    }
    std::erase_if(list, [&](const Candidate& candidate) { return done.contains(space_.identity(candidate)); });
    for (std::span rest{list}; !rest.empty(); rest = rest.subspan(1)) {
        const double pace_s = runner_.now() / static_cast<double>(trials_.size());
        end_ = runner_.now() + static_cast<double>(rest.size()) * pace_s + goal_.seconds;
        attempt(TrialStage::screen, rest.first(std::min(rest.size(), looking_ahead)), HUGE_VAL);
    }
    end_ = runner_.now() + goal_.seconds;
}

void Tuner::search(const Space& space, TrialStage stage, double until) {
    Scores scores;
    std::size_t scored = 0;
    while (true) {
        for (; scored < trials_.size(); ++scored) {
            const Trial& trial = trials_[scored];
            if (trial.stage != stage) continue;
            const double score = score_of(trial, goal_.objective) * preference(space_, trial.candidate);
            scores[space.identity(trial.candidate)].push_back(score);
        }
        const std::vector<Candidate> queue = propose(space, scores, stage == TrialStage::screen ? looking_ahead : 1);
        if (queue.empty() || !attempt_before(until, stage, queue)) return;
    }
}

/// The space to search at full size: every intensity and number of streams, and the other values that screened well.
Space Tuner::contenders() const {
    std::vector<RankedCandidate> screened = ranking(space_, trials_, TrialStage::screen, goal_.objective);
    if (screened.empty() || screened.front().status != TrialStatus::ok) return space_;
    const RankedCandidate best = screened.front();
    std::erase_if(screened, [&](const RankedCandidate& each) {
        return each.status != TrialStatus::ok || each.score.mean < best.score.mean * contender_share;
    });
    Pins values;
    for (const Knob& knob : knobs()) {
        for (const RankedCandidate& each : screened) values[knob.key].push_back(each.candidate.get(knob));
    }
    values.erase("intensity");
    return space_.narrowed(leanest_of_the_best(screened).candidate, values);
}

/// Chooses where the search at full size starts. One stream runs as its screen predicted, so it is tried only once.
/// The search then uses several, since only they show which knobs let streams overlap. A large fill_worksize often
/// does, because it takes the least local memory, so that is tried too.
Space Tuner::choose_start(const Space& space) {
    std::vector<std::uint32_t> several = space.axis("streams").values;
    std::erase(several, 1U);
    if (several.empty()) return space;

    const Candidate screened = space.start();
    const Candidate plain =
        screened.streams > 1 ? screened : space_.with_or_unchanged(screened, "streams", several.front());
    const Candidate roomy = plain.settings.fill_worksize < large_fill
                                ? space_.with_or_unchanged(plain, "fill_worksize", large_fill)
                                : plain;
    for (const Candidate& start : {plain, roomy, space_.with_or_unchanged(screened, "streams", 1)}) {
        if (!tried(TrialStage::full, start)) attempt_before(start_of_finals(), TrialStage::full, {&start, 1});
    }

    const std::vector<RankedCandidate> ranked = ranking(space_, trials_, TrialStage::full, goal_.objective);
    const auto better = std::ranges::find_if(
        ranked, [&](const RankedCandidate& each) { return each.candidate == plain || each.candidate == roomy; });
    if (better == ranked.end() || better->status != TrialStatus::ok) return space_.narrowed(plain, {});
    return space.narrowed(better->candidate, {{"streams", several}});
}

/// The finalists: the default, the best at full size, the one of its equals with least memory, then the next best.
std::vector<Candidate> Tuner::finalists(std::size_t most) const {
    const std::vector<RankedCandidate> ranked = ranking(space_, trials_, TrialStage::full, goal_.objective);
    std::vector<Candidate> wanted{space_.start(), ranked.front().candidate, leanest_of_the_best(ranked).candidate};
    for (const RankedCandidate& each : ranked) wanted.push_back(each.candidate);
    wanted.push_back(contenders().start());  // In case there was no time to try it at full size.

    std::vector<Candidate> chosen;
    std::set<std::string> seen;
    for (const Candidate& candidate : wanted) {
        if (chosen.size() == most || disqualifying_trial(space_, trials_, candidate) != nullptr) continue;
        if (seen.insert(space_.identity(candidate)).second) chosen.push_back(candidate);
    }
    return chosen;
}

/// Further trials of a finalist that is far behind would only cost time and hashes.
void Tuner::drop_those_far_behind(std::vector<Candidate>& field) const {
    const std::vector<RankedCandidate> ranked = ranking(space_, trials_, TrialStage::final, goal_.objective);
    for (const RankedCandidate& each : ranked) {
        if (is_far_behind(each, ranked.front())) std::erase(field, each.candidate);
    }
}

void Tuner::run_finals() {
    const double cost = typical_seconds(TrialStage::full);
    const double affordable = (end_ - runner_.now()) / cost;
    const auto most = static_cast<std::size_t>(std::clamp(affordable / least_rounds, 2.0, most_finalists));
    const double grace = grace_share * goal_.seconds;
    for (int round = 0;; ++round) {
        std::vector<Candidate> field = finalists(most);  // One that fails makes room for the next best.
        drop_those_far_behind(field);
        if (field.empty()) return;
        if (round % 2 == 1) std::reverse(field.begin(), field.end());  // So that a warming card favours nobody.
        const auto size = static_cast<double>(field.size());
        const double slot = (end_ - runner_.now()) / size / std::max(most_rounds - round, 1.0);
        for (const Candidate& candidate : field) {
            if (runner_.now() >= end_ || runner_.now() + cost > end_ + grace) return;
            if (!attempt(TrialStage::final, {&candidate, 1}, end_ + grace, std::max(slot - cost, 0.0))) return;
        }
    }
}

bool Tuner::attempt(TrialStage stage, std::span<const Candidate> queue, double until, double extra_window_s) {
    // NVML averages power over a second.
    const double full_window_s = goal_.objective == Objective::efficiency ? 2 : 0.5;
    const double window_s = (stage == TrialStage::screen ? 0.2 : full_window_s) + extra_window_s;
    const std::optional<Trial> trial =
        runner_.run({stage, queue.front(), window_s, timeout_s_ + window_s, until, {queue.begin() + 1, queue.end()}});
    if (trial) trials_.push_back(*trial);
    return trial.has_value();
}

bool Tuner::attempt_before(double until, TrialStage stage, std::span<const Candidate> queue) {
    return runner_.now() + typical_seconds(stage) / 2 < until && attempt(stage, queue, until + (end_ - until) / 3);
}

bool Tuner::tried(TrialStage stage, const Candidate& candidate) const {
    return std::any_of(trials_.begin(), trials_.end(),
                       [&](const Trial& trial) { return trial.stage == stage && trial.candidate == candidate; });
}

/// The median time that the stage's trials have taken.
double Tuner::typical_seconds(TrialStage stage) const {
    std::vector<double> costs;
    for (const Trial& trial : trials_) {
        if (trial.stage == stage && trial.status == TrialStatus::ok) costs.push_back(trial.seconds);
    }
    std::sort(costs.begin(), costs.end());
    return costs.empty() ? 1 : costs[(costs.size() - 1) / 2];
}

}  // namespace cnocl::autotune
