#pragma once

#include <optional>
#include <span>
#include <vector>

#include "autotune/search/statistics.hpp"
#include "autotune/search/trial.hpp"

/// What a list of trials says. Pure functions.
namespace cnocl::autotune {

enum class Objective { speed, efficiency };

/// The share of a card's hashes that come back while their job is current, at one new job a minute. A new job drops the
/// hashes in flight, so a slow card loses by keeping many.
[[nodiscard]] double useful_share(std::uint64_t hashes_in_flight, double hashes_per_s);

/// Useful hashes per second, or per joule.
/// More is better, and a failure is 0. A screen is too short for a power reading, so it always counts by speed.
[[nodiscard]] double score_of(const Trial& trial, Objective objective);

/// The trial that rules the candidate out, if any: a failure of its own, or a wrong hash from its kernels at any size.
[[nodiscard]] const Trial* disqualifying_trial(const Space& space, std::span<const Trial> trials,
                                               const Candidate& candidate);

/// One candidate's trials of one stage.
struct RankedCandidate {
    Candidate candidate;
    Spread rate;
    Spread score;
    double watts = 0;
    std::uint64_t bytes = 0;
    TrialStatus status = TrialStatus::ok;  ///< Of the trial that disqualifies it, if any.
    double top_score = 0;                  ///< Its best score in any trial but a screen.

    [[nodiscard]] double hashes_per_joule() const { return watts > 0 ? rate.mean / watts : 0; }
};

/// Every candidate tried at that stage: the best first, those ruled out last.
[[nodiscard]] std::vector<RankedCandidate> ranking(const Space& space, std::span<const Trial> trials, TrialStage stage,
                                                   Objective objective);

/// The candidate that takes least memory among those within 0.5% of the best.
[[nodiscard]] const RankedCandidate& leanest_of_the_best(std::span<const RankedCandidate> best_first);

/// Whether even its best trial was so much worse than the other's mean that no more trials are needed. One slow trial
/// is not enough, since the driver or another program may have slowed the card unnoticed.
[[nodiscard]] bool is_far_behind(const RankedCandidate& candidate, const RankedCandidate& other);

struct Decision {
    RankedCandidate usual;                   ///< The default: the space's start.
    std::optional<RankedCandidate> winner;   ///< None if nothing ran correctly at full size.
    std::vector<RankedCandidate> finalists;  ///< With the default, best first.
};

/// The default wins unless it is ruled out, or beaten beyond noise in the finals.
[[nodiscard]] Decision decide(const Space& space, std::span<const Trial> trials, Objective objective);

}  // namespace cnocl::autotune
