#pragma once

#include <map>
#include <span>
#include <string>

#include "autotune/result.hpp"

/// The report's pictures, as SVG elements that take their colours from the page.
namespace cnocl::autotune {

/// What each value of the axis scores as a share of the best one, from trials that differ on this axis alone.
/// Where those disagree, the ones nearest the best settings count. Empty if the axis never varied alone.
[[nodiscard]] std::map<std::uint32_t, double> effects(const Result& result, const Axis& axis);

/// Rate against hashes in flight, for every trial that worked.
[[nodiscard]] std::string intensity_chart(const Result& result);

/// A bar for each value; the winner's stands out.
[[nodiscard]] std::string effect_chart(const Knob& knob, const std::map<std::uint32_t, double>& shares,
                                       std::uint32_t chosen);

}  // namespace cnocl::autotune
