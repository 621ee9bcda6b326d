#pragma once

#include <map>
#include <string>
#include <vector>

#include "autotune/search/space.hpp"

namespace cnocl::autotune {

/// A large fill_worksize. At 8 work-items a hash, it makes the largest work-group that every GPU allows.
inline constexpr std::uint32_t large_fill = 32;

/// Each candidate's scores in the order they were measured, by identity. More is better, and a failure is 0.
using Scores = std::map<std::string, std::vector<double>>;

/// The candidate to measure next, followed by those that will come after it unless it wins: at most `count`, and none
/// once nothing near the best is left to try. A pure function, so the caller may stop, and resume, at any trial.
[[nodiscard]] std::vector<Candidate> propose(const Space& space, const Scores& scores, std::size_t count);

}  // namespace cnocl::autotune
