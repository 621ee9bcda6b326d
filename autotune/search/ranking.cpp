#include "autotune/search/ranking.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace cnocl::autotune {
namespace {

/// A candidate counts as equal to the best if it has at least this share of its score.
constexpr double least_equal_share = 0.995;

/// No noise or drift explains a score below this share of another.
constexpr double far_behind_share = 0.85;

RankedCandidate combine_trials(const Space& space, const Candidate& candidate, std::span<const Trial> own,
                               Objective objective) {
    std::vector<double> rates;
    std::vector<double> scores;
    std::vector<double> watts;
    for (const Trial& trial : own) {
        if (trial.status != TrialStatus::ok) continue;
        rates.push_back(trial.hashes_per_s);
        scores.push_back(score_of(trial, objective));
        if (trial.watts > 0) watts.push_back(trial.watts);
    }
    return {candidate, spread_of(rates), spread_of(scores), spread_of(watts).mean, space.bytes(candidate)};
}

}  // namespace

double useful_share(std::uint64_t hashes_in_flight, double hashes_per_s) {
    constexpr double job_seconds = 60;
    // Batches are half done on average, and the streams take time to fill again. This is as measured on an H100.
    constexpr double lost_share_of_a_round = 0.7;
    if (hashes_per_s <= 0) return 0;
    return std::exp(-lost_share_of_a_round * static_cast<double>(hashes_in_flight) / hashes_per_s / job_seconds);
}

double score_of(const Trial& trial, Objective objective) {
    if (trial.status != TrialStatus::ok) return 0;
    const bool by_speed = objective == Objective::speed || trial.stage == TrialStage::screen;
    return (by_speed ? trial.hashes_per_s : trial.hashes_per_joule()) *
           useful_share(trial.candidate.hashes(), trial.hashes_per_s);
}

const Trial* disqualifying_trial(const Space& space, std::span<const Trial> trials, const Candidate& candidate) {
    const auto found = std::find_if(trials.begin(), trials.end(), [&](const Trial& trial) {
        if (trial.status == TrialStatus::ok) return false;
        if (trial.status == TrialStatus::wrong) return space.kernels(trial.candidate) == space.kernels(candidate);
        // A screen joins the streams into one, so it can fail where they would not.
        return trial.stage != TrialStage::screen && space.identity(trial.candidate) == space.identity(candidate);
    });
    return found == trials.end() ? nullptr : &*found;
}

std::vector<RankedCandidate> ranking(const Space& space, std::span<const Trial> trials, TrialStage stage,
                                     Objective objective) {
    std::map<std::string, std::vector<Trial>> groups;
    std::map<std::string, double> top_scores;
    for (const Trial& trial : trials) {
        const std::string identity = space.identity(trial.candidate);
        if (trial.stage == stage) groups[identity].push_back(trial);
        if (trial.stage == TrialStage::screen) continue;
        top_scores[identity] = std::max(top_scores[identity], score_of(trial, objective));
    }
    std::vector<RankedCandidate> list;
    for (const auto& [identity, own] : groups) {
        RankedCandidate& entry = list.emplace_back(combine_trials(space, own.front().candidate, own, objective));
        const Trial* const against = disqualifying_trial(space, trials, entry.candidate);
        entry.status = against != nullptr ? against->status : own.back().status;
        entry.top_score = top_scores[identity];
    }
    std::stable_sort(list.begin(), list.end(), [](const RankedCandidate& a, const RankedCandidate& b) {
        return std::pair{a.status == TrialStatus::ok, a.score.mean} >
               std::pair{b.status == TrialStatus::ok, b.score.mean};
    });
    return list;
}

const RankedCandidate& leanest_of_the_best(std::span<const RankedCandidate> best_first) {
    const RankedCandidate* leanest = &best_first.front();
    for (const RankedCandidate& other : best_first) {
        const bool equal = other.score.mean >= best_first.front().score.mean * least_equal_share;
        if (equal && other.status == TrialStatus::ok && other.bytes < leanest->bytes) leanest = &other;
    }
    return *leanest;
}

bool is_far_behind(const RankedCandidate& candidate, const RankedCandidate& other) {
    return other.status == TrialStatus::ok && candidate.top_score < far_behind_share * other.score.mean;
}

Decision decide(const Space& space, std::span<const Trial> trials, Objective objective) {
    const auto is_usual = [&](const RankedCandidate& each) {
        return space.identity(each.candidate) == space.identity(space.start());
    };
    Decision decision{.finalists = ranking(space, trials, TrialStage::final, objective)};
    std::vector<RankedCandidate>& finalists = decision.finalists;
    if (std::none_of(finalists.begin(), finalists.end(), is_usual)) {  // It failed earlier, or time ran out.
        const std::vector<RankedCandidate> earlier = ranking(space, trials, TrialStage::full, objective);
        const auto found = std::find_if(earlier.begin(), earlier.end(), is_usual);
        const Trial* const against = disqualifying_trial(space, trials, space.start());
        const RankedCandidate untried{.candidate = space.start(),
                                      .bytes = space.bytes(space.start()),
                                      .status = against != nullptr ? against->status : TrialStatus::timeout};
        finalists.push_back(found != earlier.end() ? *found : untried);
    }
    decision.usual = *std::find_if(finalists.begin(), finalists.end(), is_usual);

    const bool usual_works = decision.usual.status == TrialStatus::ok;
    std::vector<RankedCandidate> better;
    std::copy_if(finalists.begin(), finalists.end(), std::back_inserter(better), [&](const RankedCandidate& each) {
        return each.status == TrialStatus::ok &&
               (!usual_works || beats(each.score, decision.usual.score) || is_far_behind(decision.usual, each));
    });
    if (!better.empty()) {
        decision.winner = leanest_of_the_best(better);
    } else if (usual_works) {
        decision.winner = decision.usual;
    }
    return decision;
}

}  // namespace cnocl::autotune
