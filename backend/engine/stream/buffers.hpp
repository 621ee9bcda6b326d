#pragma once

#include <cstdint>
#include <vector>

#include "backend/engine/stream/kernels.hpp"

namespace cnocl {

/// One stream's device memory: a scratchpad, a slot and room for a result for each hash in flight.
struct Buffers {
    /// Room for `settings.intensity` hashes. Throws cl::Error, but some drivers refuse only at the first launch.
    Buffers(const Kernels& kernels, const Settings& settings);

    /// Sets the kernel's BATCH_PARAMETERS, and returns how many those are.
    cl_uint bind(cl::Kernel& kernel, std::uint32_t hashes, std::uint32_t begin, std::uint32_t end) const;

    std::uint32_t capacity;
    std::uint64_t bytes;
    std::uint32_t buffer_hashes = 0;
    cl::Buffer slots;
    cl::Buffer input;
    cl::Buffer output;
    std::vector<cl::Buffer> scratchpads;
};

}  // namespace cnocl
