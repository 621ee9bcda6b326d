#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "autotune/search/race.hpp"
#include "autotune/search/trial.hpp"

namespace cnocl::autotune {

enum class Objective { speed, efficiency };

/// Useful hashes per second, or per joule: those that come back while their job is current, at one new job a minute. A
/// new job drops the hashes in flight, so a slow card loses by keeping many.
[[nodiscard]] double score_of(const Trial& trial, Objective objective);

/// One candidate's trials of one stage.
struct Standing {
    Candidate candidate;
    TrialStatus status = TrialStatus::ok;  ///< Of its latest failure, if it is ruled out or has never had a rate.
    std::size_t runs = 0;                  ///< That gave a rate.
    double hashes_per_s = 0;               ///< Their mean,
    double deviation = 0;                  ///< and how they scatter around it.
    double watts = 0;
    double score = 0;  ///< The median, so that one slow trial decides nothing.
    std::uint64_t bytes = 0;
    double share = 0;  ///< A finalist's rate or efficiency over the baseline's, pair by pair. 0 if no pair counted.

    [[nodiscard]] double hashes_per_joule() const { return watts > 0 ? hashes_per_s / watts : 0; }
};

struct Decision {
    Standing baseline;
    std::optional<Standing> winner;   ///< None if nothing ran correctly.
    std::vector<Standing> finalists;  ///< With the baseline, best first.
};

/// What a run knows from earlier ones with the same driver and kernels.
struct Earlier {
    std::vector<Trial> faults;
    std::vector<Trial> trials;  ///< Of an unfinished search that this run goes on with. Its finals begin anew.
};

/// The trials of one run, and all that follows from them.
class History {
public:
    /// The space must outlive this.
    History(const Space& space, Objective objective, std::span<const Trial> trials = {}, const Earlier& earlier = {});

    void add(const Trial& trial);

    [[nodiscard]] const Space& space() const { return space_; }
    [[nodiscard]] const std::vector<Trial>& trials() const { return trials_; }

    /// The last candidate to have beaten the leader before it, unless that is ruled out. At first it is the baseline.
    [[nodiscard]] Candidate leader() const;

    /// A candidate is ruled out after two faults: of its kernels at any size, or of memory for as much as it takes. It
    /// is also ruled out if it needs more memory than this card allows, as one from a twin's run can. The baseline
    /// never is.
    [[nodiscard]] bool is_ruled_out(const Candidate& candidate) const;

    /// The challengers against the leader, and the finalists against the baseline.
    [[nodiscard]] const Race& climb() const { return climb_; }
    [[nodiscard]] const Race& finals() const { return finals_; }

    [[nodiscard]] std::span<const Trial> trials_of(const Candidate& candidate, TrialStage stage) const;
    [[nodiscard]] Standing standing(const Candidate& candidate, TrialStage stage) const;

    /// Of every candidate that was tried at that stage: the best first, those that failed last.
    [[nodiscard]] std::vector<Standing> standings(TrialStage stage) const;

    /// The baseline wins, unless another has beaten it in the finals.
    [[nodiscard]] Decision decide() const;

    /// Sums over all trials but a sweep's.
    [[nodiscard]] double spent_seconds() const { return spent_seconds_; }
    [[nodiscard]] double hashes_done() const { return hashes_done_; }

private:
    [[nodiscard]] bool is_baseline(const Candidate& candidate) const;
    void learn_from(const Trial& trial);
    void add_to_climb(const Trial& trial);

    const Space& space_;
    Objective objective_;
    std::vector<Trial> trials_;
    std::vector<Trial> faults_;
    std::map<std::pair<TrialStage, std::string>, std::vector<Trial>> by_identity_;
    std::set<std::string> working_kernels_;
    Race climb_;
    Race finals_;
    std::map<std::string, Candidate> climbers_;  ///< By identity.
    std::vector<Candidate> leaders_{space_.baseline()};
    double spent_seconds_ = 0;
    double hashes_done_ = 0;
};

}  // namespace cnocl::autotune
