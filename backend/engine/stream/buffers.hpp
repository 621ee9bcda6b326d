#pragma once

#include <cstdint>
#include <vector>

#include "backend/core/algorithm.hpp"
#include "backend/core/settings.hpp"
#include "opencl/runtime/device.hpp"

namespace cnocl {

/// One stream's device memory: a scratchpad, a slot and room for a result for each hash in flight.
/// A buffer is replaced only when it is too small, so the same memory serves one algorithm or plan after another.
class Buffers {
public:
    /// Makes room for `settings.intensity` hashes. Throws Error (out_of_memory), but some drivers refuse memory only
    /// at the first launch that uses it.
    void reserve(const cl::Context& context, const opencl::Description& device, const Algorithm& algorithm,
                 const Settings& settings);

    /// Makes room for an input of this size, with its runs or its blobs.
    void reserve_input(const cl::Context& context, std::size_t bytes);

    /// Sets the kernel's BATCH_PARAMETERS, and returns how many those are.
    cl_uint bind(cl::Kernel& kernel, std::uint32_t hashes, std::uint32_t begin, std::uint32_t end) const;

    [[nodiscard]] const cl::Buffer& slots() const { return slots_.handle; }
    [[nodiscard]] const cl::Buffer& input() const { return input_.handle; }
    [[nodiscard]] const cl::Buffer& output() const { return output_.handle; }

    /// Counted as stream_bytes() counts them.
    [[nodiscard]] std::uint64_t bytes() const;

private:
    struct Buffer {
        void grow(const cl::Context& context, std::size_t wanted);

        cl::Buffer handle;
        std::size_t bytes = 0;
    };

    Buffer slots_;
    Buffer input_;
    Buffer output_;
    std::vector<Buffer> scratchpads_;
    std::uint32_t hashes_per_buffer_ = 0;
};

}  // namespace cnocl
