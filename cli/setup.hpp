#pragma once

#include "cli/setup_options.hpp"

namespace cnocl::cli {

/// `cnocl setup`: makes an XMRig config, or brings one up to date for cnocl and the cards that are there, or takes that
/// back.
void run_setup(const SetupOptions& options);

}  // namespace cnocl::cli
