#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "backend/core/algorithm.hpp"
#include "backend/settings/settings.hpp"

namespace cnocl {

/// Where a value came from.
enum class Origin { profile, tuned, config };

struct StreamPlan {
    Settings settings;
    std::map<std::string_view, Origin> origins;  ///< By knob key; a missing key came from the profile.

    /// The engine never lowers an intensity that the user wrote.
    [[nodiscard]] bool explicit_intensity() const {
        const auto found = origins.find("intensity");
        return found != origins.end() && found->second == Origin::config;
    }
};

/// How one device runs one algorithm.
struct Plan {
    std::string family;
    std::vector<StreamPlan> streams;  ///< Empty if the config turns the device off for this algorithm.
    std::string summary;              ///< One line for the log: what was chosen, and why.
    std::vector<std::string> notes;   ///< What was assumed, rounded or is worth knowing.
};

/// One device's plans. Throws Error if there can be none.
using Planner = std::function<Plan(const Algorithm&)>;

}  // namespace cnocl
