#pragma once

#include <array>
#include <string>
#include <string_view>

#include "autotune/search/space.hpp"
#include "backend/config/json.hpp"
#include "support/error.hpp"

namespace cnocl::autotune {

enum class TrialStage {
    screen,  ///< Of a sweep, before the search.
    full,    ///< Of a race against the leader.
    final,   ///< Taking turns with the baseline. Only these decide.
};

enum class TrialStatus { ok, wrong, build_failed, out_of_memory, failed, crashed, timeout };

[[nodiscard]] std::string_view name_of(TrialStage stage);
[[nodiscard]] std::string_view name_of(TrialStatus status);

/// For a trial that ended with this failure.
[[nodiscard]] TrialStatus trial_status(Status status);

/// One measurement of one candidate. A failure is a result too.
struct Trial {
    TrialStage stage = TrialStage::screen;
    Candidate candidate;
    TrialStatus status = TrialStatus::ok;
    std::string reason;  ///< Of a failure.
    double hashes_per_s = 0;
    double watts = 0;    ///< 0 if unknown.
    double seconds = 0;  ///< What the trial cost, with starting and compiling.
    double hashes = 0;   ///< What the card did in that time.

    bool operator==(const Trial&) const = default;

    [[nodiscard]] double hashes_per_joule() const { return watts > 0 ? hashes_per_s / watts : 0; }
};

/// As they appear in the journal and in --json. Reading throws if a field is missing or bad.
[[nodiscard]] Json candidate_to_json(const Candidate& candidate);
[[nodiscard]] Candidate candidate_from_json(const Json& object);
[[nodiscard]] Json trial_to_json(const Trial& trial);
[[nodiscard]] Trial trial_from_json(const Json& object);

}  // namespace cnocl::autotune
