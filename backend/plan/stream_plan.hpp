#pragma once

#include <map>
#include <string_view>

#include "backend/core/settings.hpp"

namespace cnocl {

/// Where a value came from.
enum class Origin { profile, tuned, config };

struct StreamPlan {
    Settings settings;
    std::map<std::string_view, Origin> origins;  ///< By knob key; a missing key came from the profile.

    bool operator==(const StreamPlan&) const = default;

    [[nodiscard]] Origin origin(std::string_view key) const {
        const auto found = origins.find(key);
        return found == origins.end() ? Origin::profile : found->second;
    }

    /// The engine never lowers an intensity that the user wrote.
    [[nodiscard]] bool explicit_intensity() const { return origin("intensity") == Origin::config; }
};

}  // namespace cnocl
