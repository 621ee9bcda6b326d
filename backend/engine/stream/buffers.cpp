#include "backend/engine/stream/buffers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "backend/engine/stream/batch_format.hpp"
#include "backend/plan/resources.hpp"
#include "support/error.hpp"

namespace cnocl {

void Buffers::Buffer::grow(const cl::Context& context, std::size_t wanted) {
    if (bytes >= wanted) return;
    *this = {};  // The device may not have room for the old and the new one together.
    try {
        *this = {cl::Buffer{context, CL_MEM_READ_WRITE, wanted}, wanted};
    } catch (const cl::Error& error) {
        if (error.err() == CL_OUT_OF_HOST_MEMORY) throw;
        throw Error{Status::out_of_memory, opencl::describe(error)};
    }
}

void Buffers::reserve(const cl::Context& context, const opencl::Description& device, const Algorithm& algorithm,
                      const Settings& settings) {
    const std::size_t hashes = settings.intensity;
    const std::vector<std::uint32_t> shares = buffer_hashes(device, algorithm, settings);
    if (shares.size() > most_buffers || shares.front() % settings.worksize != 0) {
        throw Error{Status::out_of_memory, fmt::format("intensity {} does not fit into {} buffers of at most {} MiB",
                                                       hashes, most_buffers, device.max_alloc >> 20U)};
    }
    hashes_per_buffer_ = shares.front();
    scratchpads_.resize(std::max(scratchpads_.size(), shares.size()));
    for (std::size_t i = 0; i < shares.size(); ++i) {
        scratchpads_[i].grow(context, std::size_t{shares[i]} * stored_bytes(algorithm, settings));
    }
    slots_.grow(context, hashes * batch_format::slot_size);
    reserve_input(context, 2 * sizeof(batch_format::Input));
    output_.grow(context, sizeof(batch_format::Output) + hashes * sizeof(Result));
}

// In doubling steps, since each batch has a size of its own.
void Buffers::reserve_input(const cl::Context& context, std::size_t bytes) {
    input_.grow(context, std::bit_ceil(bytes));
}

cl_uint Buffers::bind(cl::Kernel& kernel, std::uint32_t hashes, std::uint32_t begin, std::uint32_t end) const {
    cl_uint index = 0;
    for (const Buffer* buffer : {&slots_, &input_, &output_}) kernel.setArg(index++, buffer->handle);
    for (std::size_t i = 0; i < most_buffers; ++i) {
        kernel.setArg(index++, scratchpads_[std::min(i, scratchpads_.size() - 1)].handle);
    }
    for (const cl_uint number : {hashes_per_buffer_, hashes, begin, end}) kernel.setArg(index++, number);
    return index;
}

std::uint64_t Buffers::bytes() const {
    std::uint64_t total = slots_.bytes / batch_format::slot_size * slot_bytes;
    for (const Buffer& buffer : scratchpads_) total += buffer.bytes;
    return total;
}

}  // namespace cnocl
