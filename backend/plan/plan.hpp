#pragma once

#include <functional>
#include <optional>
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
    std::uint32_t load_percent = 100;
    std::uint32_t stop_celsius = 90;
    std::uint32_t resume_celsius = 80;
    bool heat_limit_is_set = false;  ///< By the config, whose author should then hear of a missing sensor.
    bool exit_when_lost = false;

    bool operator==(const RunLimits&) const = default;
};

/// What tuning may do with a plan.
struct TuningTerms {
    static constexpr std::uint32_t default_seconds = 330;

    std::optional<bool> while_mining;  ///< As the config says, if it does.
    bool is_needed = false;            ///< The settings are neither tuned nor measured.
    std::uint32_t seconds = default_seconds;
    std::uint64_t memory_bytes = 0;  ///< The most that automatic settings may take.
    bool streams_are_set = false;    ///< By the config.

    bool operator==(const TuningTerms&) const = default;

    [[nodiscard]] bool tunes_under_xmrig(const opencl::Description& device) const {
        return while_mining.value_or(is_needed && device.device_type == "GPU");
    }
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
    std::uint32_t trial = 0;  ///< If it is a tuner's candidate, its number.

    /// The trial runs the settings that the card mined with before. Only then do its faults count against the card.
    bool tries_usual_settings = false;

    bool is_lowered = false;  ///< After faults, it takes less memory or a plainer kernel than was planned.

    /// Whether the two differ only in their words.
    [[nodiscard]] bool runs_like(const Plan& other) const {
        return streams == other.streams && limits == other.limits && tuning == other.tuning;
    }
};

/// What a plan is made from, beside the device's profile.
struct PlanSources {
    std::vector<ConfigEntry> entries;  ///< From adjusted().
    std::optional<Tuning> tuning;      ///< From find_tuning().
    bool generic_profile = false;      ///< In place of the family's own.
};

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
