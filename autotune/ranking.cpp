#include "autotune/ranking.hpp"

#include <algorithm>
#include <map>

namespace cnocl::autotune {
namespace {

/// However noisy the device, a candidate further behind than this is not the best one's equal.
constexpr double least_equal_share = 0.995;

Standing standing_of(const Space& space, const Candidate& candidate, std::span<const Trial> own, Objective objective) {
    std::vector<double> rates;
    std::vector<double> scores;
    std::vector<double> watts;
    for (const Trial& trial : own) {
        if (trial.status != Outcome::ok) continue;
        rates.push_back(trial.hashes_per_s);
        scores.push_back(score_of(trial, objective));
        if (trial.watts > 0) watts.push_back(trial.watts);
    }
    return {candidate, spread_of(rates), spread_of(scores), spread_of(watts).mean, space.bytes(candidate)};
}

}  // namespace

double score_of(const Trial& trial, Objective objective) {
    if (trial.status != Outcome::ok) return 0;
    const bool by_speed = objective == Objective::speed || trial.stage == Stage::screen;
    return by_speed ? trial.hashes_per_s : trial.hashes_per_joule();
}

const Trial* objection(const Space& space, std::span<const Trial> trials, const Candidate& candidate) {
    const auto found = std::find_if(trials.begin(), trials.end(), [&](const Trial& trial) {
        if (trial.status == Outcome::ok) return false;
        if (trial.status == Outcome::wrong) return space.kernels(trial.candidate) == space.kernels(candidate);
        // A screen joins the streams into one, so it can fail where they would not.
        return trial.stage != Stage::screen && space.identity(trial.candidate) == space.identity(candidate);
    });
    return found == trials.end() ? nullptr : &*found;
}

std::vector<Standing> standings(const Space& space, std::span<const Trial> trials, Stage stage, Objective objective) {
    std::map<std::string, std::vector<Trial>> groups;
    for (const Trial& trial : trials) {
        if (trial.stage == stage) groups[space.identity(trial.candidate)].push_back(trial);
    }
    std::vector<Standing> list;
    for (const auto& [identity, own] : groups) {
        Standing& standing = list.emplace_back(standing_of(space, own.front().candidate, own, objective));
        const Trial* const against = objection(space, trials, standing.candidate);
        standing.status = against != nullptr ? against->status : own.back().status;
    }
    std::stable_sort(list.begin(), list.end(), [](const Standing& a, const Standing& b) {
        return std::pair{a.status == Outcome::ok, a.score.mean} > std::pair{b.status == Outcome::ok, b.score.mean};
    });
    return list;
}

const Standing& leanest_of_the_best(std::span<const Standing> best_first) {
    const Standing* leanest = &best_first.front();
    for (const Standing& other : best_first) {
        const bool equal = other.score.mean >= best_first.front().score.mean * least_equal_share;
        if (equal && other.status == Outcome::ok && other.bytes < leanest->bytes) leanest = &other;
    }
    return *leanest;
}

Verdict conclude(const Space& space, std::span<const Trial> trials, Objective objective) {
    const auto is_usual = [&](const Standing& each) {
        return space.identity(each.candidate) == space.identity(space.start());
    };
    Verdict verdict{.finalists = standings(space, trials, Stage::final, objective)};
    std::vector<Standing>& finalists = verdict.finalists;
    if (std::none_of(finalists.begin(), finalists.end(), is_usual)) {  // It failed earlier, or time ran out.
        const std::vector<Standing> earlier = standings(space, trials, Stage::full, objective);
        const auto found = std::find_if(earlier.begin(), earlier.end(), is_usual);
        const Trial* const against = objection(space, trials, space.start());
        const Standing untried{.candidate = space.start(),
                               .bytes = space.bytes(space.start()),
                               .status = against != nullptr ? against->status : Outcome::timeout};
        finalists.push_back(found != earlier.end() ? *found : untried);
    }
    verdict.usual = *std::find_if(finalists.begin(), finalists.end(), is_usual);

    const bool usual_works = verdict.usual.status == Outcome::ok;
    std::vector<Standing> better;
    std::copy_if(finalists.begin(), finalists.end(), std::back_inserter(better), [&](const Standing& each) {
        return each.status == Outcome::ok && (!usual_works || beats(each.score, verdict.usual.score));
    });
    if (!better.empty()) {
        verdict.winner = leanest_of_the_best(better);
    } else if (usual_works) {
        verdict.winner = verdict.usual;
    }
    return verdict;
}

}  // namespace cnocl::autotune
