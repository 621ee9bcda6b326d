#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "autotune/search/space.hpp"
#include "backend/config/config.hpp"

/// A config may set what the tuner searches, as an imported one does, and then comes before any tuned result.
namespace cnocl::autotune {

/// What the card would run untuned without those values. Nothing if the config sets none.
[[nodiscard]] std::optional<Candidate> overridden_profile(const Config& config, const opencl::Description& device,
                                                          const Algorithm& algorithm);

/// What to delete from the config so that the cards run the winner, as in `line 4: "intensity", "worksize"`. Nothing if
/// the config is not in its way.
[[nodiscard]] std::vector<std::string> lines_to_delete(const Config& config, std::span<const opencl::Description> cards,
                                                       const Algorithm& algorithm, const Candidate& winner);

}  // namespace cnocl::autotune
