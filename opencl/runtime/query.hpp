#pragma once

#include "opencl/runtime/identity.hpp"

namespace cnocl::opencl {

/// Asks the driver for all that a Description holds. Throws cl::Error if it refuses a query that OpenCL 1.1 requires.
[[nodiscard]] Sighting query_device(const cl::Platform& platform, const cl::Device& device);

}  // namespace cnocl::opencl
