#include "autotune/search/history.hpp"

#include <algorithm>
#include <cmath>

namespace cnocl::autotune {
namespace {

constexpr std::ptrdiff_t faults_to_rule_out = 2;

/// A wrong leader costs little, so the climb is lenient at first. If it stayed so, luck would pass the lead around
/// among equals for ever.
constexpr Race::Rules climb_rules{.most_between = 5, .least_to_win = 1, .lenient_laps = 100};
constexpr Race::Rules final_rules{.most_between = 1, .least_to_win = 3};

bool is_fault(TrialStatus status) {
    return status != TrialStatus::ok && status != TrialStatus::timeout;
}

double figure_of(const Trial& trial, Objective objective) {
    return objective == Objective::speed ? trial.hashes_per_s : trial.hashes_per_joule();
}

}  // namespace

double score_of(const Trial& trial, Objective objective) {
    constexpr double job_seconds = 60;
    // Batches are half done on average, and the streams take time to fill again. This is as measured on an H100.
    constexpr double lost_share_of_a_round = 0.7;
    if (trial.hashes_per_s <= 0) return 0;
    const double round_seconds = trial.candidate.hashes() / trial.hashes_per_s;
    return figure_of(trial, objective) * std::exp(-lost_share_of_a_round * round_seconds / job_seconds);
}

History::History(const Space& space, Objective objective, std::span<const Trial> trials, const Earlier& earlier)
    : space_{space},
      objective_{objective},
      faults_{earlier.faults},
      climb_{climb_rules, space.identity(space.baseline())},
      finals_{final_rules, space.identity(space.baseline())} {
    climbers_.emplace(space.identity(space.baseline()), space.baseline());
    for (const Trial& trial : earlier.trials) learn_from(trial);
    for (const Trial& trial : trials) add(trial);
}

void History::add(const Trial& trial) {
    const std::string identity = space_.identity(trial.candidate);
    trials_.push_back(trial);
    by_identity_[{trial.stage, identity}].push_back(trial);
    learn_from(trial);
    if (trial.stage == TrialStage::final) finals_.add(identity, score_of(trial, objective_));
    if (trial.stage == TrialStage::screen) return;
    spent_seconds_ += trial.seconds;
    hashes_done_ += trial.hashes;
}

void History::learn_from(const Trial& trial) {
    if (is_fault(trial.status)) faults_.push_back(trial);
    if (trial.status == TrialStatus::ok) working_kernels_.insert(space_.kernels(trial.candidate));
    if (trial.stage == TrialStage::full) add_to_climb(trial);
    climb_.set_leader(space_.identity(leader()));  // It may have been beaten, or ruled out.
}

void History::add_to_climb(const Trial& trial) {
    const std::string identity = space_.identity(trial.candidate);
    climbers_.try_emplace(identity, trial.candidate);
    climb_.add(identity, score_of(trial, objective_));
    if (climb_.has_open_laps()) return;
    std::map<double, Candidate> winners;
    for (const auto& [challenger, candidate] : climbers_) {
        if (climb_.has_won(challenger) && !is_ruled_out(candidate)) winners[climb_.share(challenger)] = candidate;
    }
    if (!winners.empty()) leaders_.push_back(winners.rbegin()->second);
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

std::span<const Trial> History::trials_of(const Candidate& candidate, TrialStage stage) const {
    const auto found = by_identity_.find({stage, space_.identity(candidate)});
    return found == by_identity_.end() ? std::span<const Trial>{} : found->second;
}

Standing History::standing(const Candidate& candidate, TrialStage stage) const {
    Standing result{.candidate = candidate, .bytes = space_.bytes(candidate)};
    std::vector<double> scores;
    TrialStatus failure = TrialStatus::timeout;
    double squares = 0;
    for (const Trial& trial : trials_of(candidate, stage)) {
        if (trial.status != TrialStatus::ok) {
            failure = trial.status;
            continue;
        }
        scores.push_back(score_of(trial, objective_));
        const double difference = trial.hashes_per_s - result.hashes_per_s;
        const auto runs = static_cast<double>(++result.runs);
        result.hashes_per_s += difference / runs;
        result.watts += (trial.watts - result.watts) / runs;
        squares += difference * (trial.hashes_per_s - result.hashes_per_s);
    }
    result.score = median(scores);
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

    // What is shown as a gain must be as fair as what decides, so the plain figures run the finals again.
    Race figures{final_rules, space_.identity(baseline)};
    for (const Trial& trial : trials_) {
        if (trial.stage == TrialStage::final)
            figures.add(space_.identity(trial.candidate), figure_of(trial, objective_));
    }
    for (Standing& each : decision.finalists) each.share = figures.share(space_.identity(each.candidate));

    const auto has_won = [&](const Standing& each) {
        return each.status == TrialStatus::ok && finals_.has_won(space_.identity(each.candidate));
    };

    // Whatever else has gone wrong, a baseline that has ever given a rate is beaten only by a higher one.
    if (const Standing raced = standing(baseline, TrialStage::full); decision.baseline.runs == 0 && raced.runs > 0) {
        decision.baseline = raced;
        decision.winner = raced;
    } else if (const auto best = std::ranges::find_if(decision.finalists, has_won); best != decision.finalists.end()) {
        decision.winner = *best;
    } else if (decision.baseline.runs > 0) {
        decision.winner = decision.baseline;
    }
    return decision;
}

}  // namespace cnocl::autotune
