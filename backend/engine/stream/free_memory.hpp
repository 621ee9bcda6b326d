#pragma once

#include <cstdint>

#include "opencl/runtime/device.hpp"

namespace cnocl {

/// How much of `wanted` bytes the device grants now, found by taking them in a context of its own; OpenCL has no query
/// for free memory. 0 means that the device runs nothing at all.
[[nodiscard]] std::uint64_t measure_free_memory(const opencl::Device& device, std::uint64_t wanted);

}  // namespace cnocl
