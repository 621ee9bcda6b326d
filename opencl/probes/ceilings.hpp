#pragma once

#include <cstdint>

#include "opencl/runtime/device.hpp"

/// How fast a device can do the things that bound a hash rate. Each is measured in short launches.
namespace cnocl::probes {

struct MemoryCeiling {
    double accesses_per_s = 0;  ///< Dependent read-modify-writes at random places.
    double bytes_per_s = 0;     ///< Of a plain copy, counting both reads and writes.
};

/// The best of one, two and four times `chains` walks, over `bytes` of memory or as much as one buffer holds.
[[nodiscard]] MemoryCeiling memory_ceiling(const opencl::Device& device, std::uint64_t bytes, std::uint32_t chains);

/// Float instructions per second, counted for each work-item.
[[nodiscard]] double issue_ceiling(const opencl::Device& device);

}  // namespace cnocl::probes
