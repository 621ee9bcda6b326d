#pragma once

#include <cstdint>
#include <optional>

#include "backend/plan/device_selection.hpp"
#include "cli/check_row.hpp"

namespace cnocl::cli {

/// Mines sample_job() at full load for about so long, and puts the figures into the row. If the card had to pause for
/// its heat, the row is a warning. Throws Error at the first fault, or after Ctrl-C. `wrong_nonce` is set where a wrong
/// hash has a known nonce.
void check_under_load(const Card& card, const Algorithm& algorithm, double seconds, CheckRow& row,
                      std::optional<std::uint32_t>& wrong_nonce);

}  // namespace cnocl::cli
