#include "backend/engine/stream/buffers.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "backend/engine/stream/batch_format.hpp"
#include "backend/plan/resources.hpp"
#include "support/error.hpp"

namespace cnocl {

Buffers::Buffers(const Kernels& kernels, const Settings& settings)
    : capacity{settings.intensity}, bytes{stream_bytes(kernels.algorithm(), settings)} {
    const auto allocate = [&](std::size_t count, std::size_t size) {
        return cl::Buffer{kernels.context(), CL_MEM_READ_WRITE, count * size};
    };
    const opencl::Description& device = kernels.device().description;
    const std::vector<std::uint32_t> shares = cnocl::buffer_hashes(device, kernels.algorithm(), settings);
    if (shares.size() > most_buffers || shares.front() % settings.worksize != 0) {
        throw Error{Status::out_of_memory, fmt::format("intensity {} does not fit into {} buffers of at most {} MiB",
                                                       capacity, most_buffers, device.max_alloc >> 20U)};
    }
    buffer_hashes = shares.front();
    for (const std::uint32_t hashes : shares) {
        scratchpads.push_back(allocate(hashes, stored_bytes(kernels.algorithm(), settings)));
    }
    slots = allocate(capacity, batch_format::slot_size);
    input = allocate(1, sizeof(batch_format::Input));
    output = allocate(1, sizeof(batch_format::Output) + capacity * sizeof(Result));
}

cl_uint Buffers::bind(cl::Kernel& kernel, std::uint32_t hashes, std::uint32_t begin, std::uint32_t end) const {
    cl_uint index = 0;
    for (const cl::Buffer* buffer : {&slots, &input, &output}) kernel.setArg(index++, *buffer);
    for (std::size_t i = 0; i < most_buffers; ++i) {
        kernel.setArg(index++, scratchpads[std::min(i, scratchpads.size() - 1)]);
    }
    for (const cl_uint number : {buffer_hashes, hashes, begin, end}) kernel.setArg(index++, number);
    return index;
}

}  // namespace cnocl
