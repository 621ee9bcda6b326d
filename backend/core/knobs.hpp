#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "backend/core/algorithm.hpp"
#include "backend/core/settings.hpp"

namespace cnocl {

/// One member of Settings, as the config reader, the schema, the defines and the tuner see it. Values travel as
/// numbers: a choice as its position among `names`, a flag as 0 or 1.
struct Knob {
    enum class Kind { number, power_of_two, choice, flag };

    struct Access {
        std::uint32_t (*get)(const Settings&);
        void (*set)(Settings&, std::uint32_t);
    };

    std::string_view key;     ///< In config files.
    std::string_view define;  ///< In the kernels; empty if only the host uses the knob.
    std::string_view help;
    Access access;
    Kind kind = Kind::number;
    std::uint32_t least = 0;
    std::uint32_t most = 0;
    std::vector<std::string_view> names;
    std::vector<std::uint32_t> candidates;  ///< What the tuner tries, in steps; empty if it leaves the knob alone.

    /// Whether the knob has any effect on this algorithm with these settings.
    bool (*matters)(const Algorithm&, const Settings&) = [](const Algorithm&, const Settings&) { return true; };
};

[[nodiscard]] std::span<const Knob> knobs();

/// The keys of knobs that the tuner moves together, those with most effect first. It then moves every knob by itself.
[[nodiscard]] std::span<const std::string_view> knob_groups();

}  // namespace cnocl
