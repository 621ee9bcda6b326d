#pragma once

#include <map>
#include <optional>
#include <string>

#include "autotune/output/summary.hpp"

/// The report's pictures, as SVG elements that take their colours from the page.
namespace cnocl::autotune {

/// By a knob's value, its best score as a share of the best of all.
using Effects = std::map<std::uint32_t, double>;

/// Knobs depend on each other, so changing one alone would blame a value for its partner's faults.
[[nodiscard]] Effects effects(const Summary& summary, const Knob& knob);

/// Rate against hashes in flight, for every trial that worked.
[[nodiscard]] std::string intensity_chart(const Summary& summary);

/// A bar for each value; the winner's, if it has one, stands out.
[[nodiscard]] std::string effect_chart(const Knob& knob, const Effects& bars, std::optional<std::uint32_t> chosen);

}  // namespace cnocl::autotune
