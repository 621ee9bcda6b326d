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

/// How one device runs one algorithm.
struct Plan {
    std::string family;
    std::vector<StreamPlan> streams;        ///< Empty if the config turns the device off for this algorithm.
    std::string summary;                    ///< One line: what was chosen and why, or what turns the device off.
    std::vector<std::string> notes;         ///< What was assumed, rounded or is worth knowing.
    std::vector<std::string_view> reasons;  ///< Why the profile is as it is.
};

/// What a plan is made from, beside the device's profile.
struct PlanSources {
    std::vector<ConfigEntry> entries;  ///< From entries_for().
    std::optional<Tuning> tuning;      ///< From find_tuning().
    bool generic_profile = false;      ///< In place of the family's own.
};

/// A pure function. Each value comes from the first of: the config, the tuned results, the profile. Every stream
/// passes find_misfit(), and together they fit the device's memory. Limits that the description lacks are assumed.
/// Throws Error: bad_input if the config asks for too much, unsupported or out_of_memory if nothing would fit.
[[nodiscard]] Plan make_plan(const opencl::Description& given, const Algorithm& algorithm,
                             const PlanSources& sources = {});

/// One device's plans. Throws Error if there can be none.
using Planner = std::function<Plan(const Algorithm&)>;

}  // namespace cnocl
