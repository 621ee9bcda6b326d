#include "backend/engine/stream/progress_fence.hpp"

#include <utility>

namespace cnocl {

ProgressFence::ProgressFence(const cl::Context& context, cl::CommandQueue queue)
    : queue_{std::move(queue)},
      pinned_{context, CL_MEM_ALLOC_HOST_PTR, sizeof(std::uint32_t)},
      word_{queue_.enqueueMapBuffer(pinned_, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, sizeof(std::uint32_t))} {}

// The queue runs in order, so the memory outlives every copy into it. The C call is used because it cannot throw.
ProgressFence::~ProgressFence() {
    clEnqueueUnmapMemObject(queue_(), pinned_(), word_, 0, nullptr, nullptr);
}

void ProgressFence::enqueue(const cl::Buffer& buffer, std::size_t offset) {
    queue_.enqueueReadBuffer(buffer, CL_FALSE, offset, sizeof(std::uint32_t), word_);
}

}  // namespace cnocl
