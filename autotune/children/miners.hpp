#pragma once

#include "opencl/runtime/description.hpp"

namespace cnocl::autotune {

/// For whatever is about to measure the card: warns if a running miner holds it, and returns whether one does.
bool warn_of_miners(const opencl::Description& device);

}  // namespace cnocl::autotune
