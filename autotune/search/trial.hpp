#pragma once

#include <array>
#include <string>
#include <string_view>

#include "autotune/search/space.hpp"
#include "backend/config/json.hpp"
#include "support/error.hpp"

namespace cnocl::autotune {

enum class TrialStage {
    screen,  ///< The phases timed apart, with a shortened main loop. Its rate is an estimate.
    full,    ///< The engine at full size, while the search goes on.
    final,   ///< The same, taking turns with the default. Only these decide.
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

    bool operator==(const Trial&) const = default;

    [[nodiscard]] double hashes_per_joule() const { return watts > 0 ? hashes_per_s / watts : 0; }
};

/// As they appear in the journal, in a child's answer and in --json. Reading throws if a field is missing or bad.
[[nodiscard]] Json candidate_to_json(const Candidate& candidate);
[[nodiscard]] Candidate candidate_from_json(const Json& object);
[[nodiscard]] Json trial_to_json(const Trial& trial);
[[nodiscard]] Trial trial_from_json(const Json& object);

}  // namespace cnocl::autotune
