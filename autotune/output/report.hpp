#pragma once

#include <span>
#include <string>

#include "autotune/output/summary.hpp"

namespace cnocl::autotune {

/// One HTML page that needs no other file and runs no script.
[[nodiscard]] std::string report_html(std::span<const Summary> summaries);

}  // namespace cnocl::autotune
