#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backend/config/config.hpp"
#include "backend/core/algorithm.hpp"
#include "backend/plan/stream_plan.hpp"
#include "backend/plan/tuned.hpp"
#include "opencl/runtime/description.hpp"

namespace cnocl {

/// When a card rests.
struct RunLimits {
    /// With the default, the driver's critical mark counts too.
    [[nodiscard]] bool has_default_stop() const { return stop_celsius == RunLimits{}.stop_celsius; }

    std::uint32_t load_percent = 100;
    std::uint32_t stop_celsius = 90;
    std::uint32_t resume_celsius = 80;
    bool exit_when_lost = false;

    bool operator==(const RunLimits&) const = default;
};

/// What tuning may do with a plan.
struct TuningTerms {
    static constexpr std::uint32_t default_seconds = 330;

    std::optional<bool> while_mining;  ///< As the config says, if it does.
    bool is_needed = false;            ///< The settings are neither measured nor from a finished search.
    std::uint32_t seconds = default_seconds;
    std::uint64_t memory_bytes = 0;   ///< The most that automatic settings may take.
    bool streams_are_set = false;     ///< By the config.
    Conditions limits;                ///< What makes that memory less than a like card's.
    Conditions conditions;            ///< Those, and the values that the config sets.
    std::optional<Tuning> result;     ///< That the plan is made from.
    std::vector<StreamPlan> untuned;  ///< The profile's streams, until the tuned result has been compared with them.

    bool operator==(const TuningTerms&) const = default;
};

/// How one device runs one algorithm.
struct Plan {
    std::string family;
    std::vector<StreamPlan> streams;        ///< Empty if the config turns the device off for this algorithm.
    std::string summary;                    ///< One line: what was chosen and why, or what turns the device off.
    std::vector<std::string> notes;         ///< What was assumed, rounded or is worth knowing.
    std::vector<std::string_view> reasons;  ///< Why the profile is as it is.
    RunLimits limits;
    TuningTerms tuning;

    /// Those of its streams. Plans whose settings are equal can follow each other without a pause.
    [[nodiscard]] std::vector<Settings> settings() const;

    /// The sum of their intensities.
    [[nodiscard]] std::uint64_t hashes_in_flight() const;
};

/// What a plan is made from, beside the device's profile.
struct PlanSources {
    std::vector<ConfigEntry> entries;  ///< From entries_for().
    std::span<const TunedResult> tuned;
    bool generic_profile = false;  ///< In place of the family's own.
};

/// The limits in a card's config entry, even if no plan can be made from the rest of it.
[[nodiscard]] RunLimits run_limits(const ConfigEntry& entry);

/// The device memory of all its streams.
[[nodiscard]] std::uint64_t plan_bytes(const Algorithm& algorithm, const Plan& plan);

/// "2 streams of intensity 448".
[[nodiscard]] std::string describe_sizes(const Plan& plan);

/// A pure function. Each value comes from the first of: the config, the tuned results, the profile. Every stream
/// passes find_misfit(), and together they fit the device's memory. Limits that the description lacks are assumed.
/// Throws Error: bad_input if the config asks for too much, unsupported or out_of_memory if nothing would fit.
[[nodiscard]] Plan make_plan(const opencl::Description& given, const Algorithm& algorithm,
                             const PlanSources& sources = {});

/// One device's plans. Throws Error if there can be none.
using Planner = std::function<Plan(const Algorithm&)>;

}  // namespace cnocl
