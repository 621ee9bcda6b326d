#pragma once

#include "opencl/runtime/identity.hpp"

namespace cnocl::opencl {

/// Asks the driver for all that a Description holds. Throws cl::Error if it refuses a query that OpenCL 1.1 requires.
[[nodiscard]] Sighting query_device(const cl::Platform& platform, const cl::Device& device);

/// The device's free memory at this moment, in bytes. 0 if the driver does not tell; only AMD's and NVIDIA's do.
[[nodiscard]] std::uint64_t free_memory(const Device& device);

}  // namespace cnocl::opencl
