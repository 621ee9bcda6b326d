#include "autotune/search/history.hpp"

#include <algorithm>
#include <cmath>

namespace cnocl::autotune {
namespace {

constexpr std::ptrdiff_t faults_to_rule_out = 2;
constexpr std::size_t least_trials_to_win = 2;
constexpr std::size_t most_trials_in_race = 4;

/// A card speeds up and slows down as it warms, so only this many of a candidate's latest trials count.
constexpr std::size_t recent_trials = 8;

/// Clocks and temperatures drift by this much, however well a few trials agree.
constexpr double least_gain = 0.005;

/// A lead must also be this many times its standard error. A wrong leader costs little, and a wrong winner much.
constexpr double least_significance(TrialStage stage) {
    return stage == TrialStage::final ? 2.5 : 1;
}

/// A trial's scatter, until there is something to estimate it from.
constexpr double assumed_noise = 0.01;

double median(std::vector<double> values) {
    if (values.empty()) return 0;
    std::ranges::sort(values);
    return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

/// The standard deviation as a share, estimated so that one stray score does not count.
double scatter(std::vector<double> scores) {
    const double middle = median(scores);
    for (double& score : scores) score = std::abs(std::log(score / middle));
    return median(scores) / 0.6745;
}

bool is_fault(TrialStatus status) {
    return status != TrialStatus::ok && status != TrialStatus::timeout;
}

}  // namespace

double score_of(const Trial& trial, Objective objective) {
    constexpr double job_seconds = 60;
    // Batches are half done on average, and the streams take time to fill again. This is as measured on an H100.
    constexpr double lost_share_of_a_round = 0.7;
    if (trial.hashes_per_s <= 0) return 0;
    const double round_seconds = trial.candidate.hashes() / trial.hashes_per_s;
    return (objective == Objective::speed ? trial.hashes_per_s : trial.hashes_per_joule()) *
           std::exp(-lost_share_of_a_round * round_seconds / job_seconds);
}

History::History(const Space& space, Objective objective, std::span<const Trial> trials,
                 std::span<const Trial> earlier_faults)
    : space_{space}, objective_{objective}, faults_{earlier_faults.begin(), earlier_faults.end()} {
    for (const Trial& trial : trials) add(trial);
}

void History::add(const Trial& trial) {
    const std::vector<double> before = recent_scores(trial.candidate, trial.stage);
    const double score = score_of(trial, objective_);
    if (score > 0 && !before.empty()) changes_[trial.stage].push_back(std::abs(std::log(score / before.back())));
    trials_.push_back(trial);
    by_identity_[{trial.stage, space_.identity(trial.candidate)}].push_back(trial);
    if (is_fault(trial.status)) faults_.push_back(trial);
    if (trial.status == TrialStatus::ok) working_kernels_.insert(space_.kernels(trial.candidate));
    if (trial.stage == TrialStage::screen) return;
    spent_seconds_ += trial.seconds;
    hashes_done_ += trial.hashes;
    if (trial.stage == TrialStage::full && is_worse(leader(), trial.candidate, trial.stage))
        leaders_.push_back(trial.candidate);
}

bool History::is_baseline(const Candidate& candidate) const {
    return space_.identity(candidate) == space_.identity(space_.baseline());
}

Candidate History::leader() const {
    return *std::find_if(leaders_.rbegin(), leaders_.rend(), [&](const auto& each) { return !is_ruled_out(each); });
}

bool History::is_ruled_out(const Candidate& candidate) const {
    const auto counts = [&](const Trial& fault) {
        if (is_baseline(fault.candidate)) return false;
        if (fault.status == TrialStatus::out_of_memory) return space_.bytes(candidate) >= space_.bytes(fault.candidate);
        const std::string kernels = space_.kernels(fault.candidate);
        // Some drivers refuse memory with the code of any other failure, which must not count against a smaller size.
        const bool may_be_memory = fault.status == TrialStatus::failed && working_kernels_.contains(kernels);
        return kernels == space_.kernels(candidate) &&
               !(may_be_memory && space_.bytes(candidate) < space_.bytes(fault.candidate));
    };
    if (is_baseline(candidate)) return false;
    return space_.bytes(candidate) > space_.memory_bytes() ||
           std::ranges::count_if(faults_, counts) >= faults_to_rule_out;
}

bool History::is_racing(const Candidate& challenger) const {
    const auto is_it = [&](const Candidate& each) { return space_.identity(each) == space_.identity(challenger); };
    const std::span<const Trial> own = trials_of(challenger, TrialStage::full);
    const bool was_too_slow = std::ranges::count(own, TrialStatus::timeout, &Trial::status) > 0;
    if (was_too_slow || is_ruled_out(challenger) || std::ranges::any_of(leaders_, is_it)) return false;
    const std::vector<double> scores = recent_scores(challenger, TrialStage::full);
    const bool is_ahead = scores.empty() || median(scores) > median(recent_scores(leader(), TrialStage::full));
    return is_ahead && own.size() < most_trials_in_race;
}

bool History::is_worse(const Candidate& one, const Candidate& other, TrialStage stage) const {
    const std::vector<double> its = recent_scores(one, stage);
    const std::vector<double> others = recent_scores(other, stage);
    if (others.size() < least_trials_to_win || is_ruled_out(other)) return false;
    if (its.empty()) return trials_of(one, stage).size() >= least_trials_to_win;  // It has only ever failed.
    if (its.size() < least_trials_to_win) return false;
    const double error = std::max({noise(TrialStage::full), noise(stage), scatter(its), scatter(others)}) *
                         std::sqrt(1.0 / static_cast<double>(its.size()) + 1.0 / static_cast<double>(others.size()));
    return std::log(median(others) / median(its)) > std::max(least_gain, least_significance(stage) * error);
}

// For normal scatter, the median change between two trials is 0.95 of the standard deviation.
double History::noise(TrialStage stage) const {
    std::vector<double> changes = changes_.contains(stage) ? changes_.at(stage) : std::vector<double>{};
    changes.push_back(assumed_noise);
    return median(changes) / 0.95;
}

std::span<const Trial> History::trials_of(const Candidate& candidate, TrialStage stage) const {
    const auto found = by_identity_.find({stage, space_.identity(candidate)});
    return found == by_identity_.end() ? std::span<const Trial>{} : found->second;
}

std::vector<double> History::recent_scores(const Candidate& candidate, TrialStage stage) const {
    std::vector<double> scores;
    for (const Trial& trial : trials_of(candidate, stage)) {
        if (const double score = score_of(trial, objective_); score > 0) scores.push_back(score);
    }
    if (scores.size() > recent_trials) scores.erase(scores.begin(), scores.end() - recent_trials);
    return scores;
}

Standing History::standing(const Candidate& candidate, TrialStage stage) const {
    Standing result{
        .candidate = candidate, .score = median(recent_scores(candidate, stage)), .bytes = space_.bytes(candidate)};
    TrialStatus failure = TrialStatus::timeout;
    double squares = 0;
    for (const Trial& trial : trials_of(candidate, stage)) {
        if (trial.status != TrialStatus::ok) {
            failure = trial.status;
            continue;
        }
        const double difference = trial.hashes_per_s - result.hashes_per_s;
        const auto runs = static_cast<double>(++result.runs);
        result.hashes_per_s += difference / runs;
        result.watts += (trial.watts - result.watts) / runs;
        squares += difference * (trial.hashes_per_s - result.hashes_per_s);
    }
    if (result.runs > 1) result.deviation = std::sqrt(squares / static_cast<double>(result.runs - 1));
    if (result.runs == 0 || is_ruled_out(candidate))
        result.status = failure == TrialStatus::timeout && result.runs > 0 ? TrialStatus::failed : failure;
    return result;
}

std::vector<Standing> History::standings(TrialStage stage) const {
    std::vector<Standing> list;
    for (const auto& [key, own] : by_identity_) {
        if (key.first == stage) list.push_back(standing(own.front().candidate, stage));
    }
    std::ranges::stable_sort(list, std::greater{}, [](const Standing& each) {
        return std::pair{each.status == TrialStatus::ok, each.score};
    });
    return list;
}

Decision History::decide() const {
    const Candidate& baseline = space_.baseline();
    const bool in_finals = !trials_of(baseline, TrialStage::final).empty();
    Decision decision{.baseline = standing(baseline, in_finals ? TrialStage::final : TrialStage::full),
                      .finalists = standings(TrialStage::final)};
    if (!in_finals) decision.finalists.push_back(decision.baseline);

    // Whatever else has gone wrong, a baseline that has ever given a rate is beaten only by a higher one.
    if (const Standing raced = standing(baseline, TrialStage::full); decision.baseline.runs == 0 && raced.runs > 0) {
        decision.baseline = raced;
        decision.winner = raced;
    } else if (const Standing& best = decision.finalists.front();
               is_worse(baseline, best.candidate, TrialStage::final)) {
        decision.winner = best;
    } else if (decision.baseline.runs > 0) {
        decision.winner = decision.baseline;
    }
    return decision;
}

}  // namespace cnocl::autotune
