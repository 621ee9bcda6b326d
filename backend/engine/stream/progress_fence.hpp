#pragma once

#include <cstddef>
#include <cstdint>

#include "opencl/runtime/cl.hpp"

namespace cnocl {

/// Tells how far one queue has come, without its events.
///
/// NVIDIA's driver completes events in the order in which they were enqueued across all queues, so a short launch looks
/// unfinished for as long as another stream's earlier, longer one runs, and its stream would stand idle. A word copied
/// into pinned host memory after each launch arrives at once. It is only ever a hint to queue more: results still come
/// by a blocking read.
class ProgressFence {
public:
    ProgressFence(const cl::Context& context, cl::CommandQueue queue);
    ~ProgressFence();
    ProgressFence(const ProgressFence&) = delete;
    ProgressFence& operator=(const ProgressFence&) = delete;

    /// Queues a copy of the word at `offset`.
    void enqueue(const cl::Buffer& buffer, std::size_t offset);

    /// The latest word to have arrived.
    [[nodiscard]] std::uint32_t value() const { return *static_cast<const volatile std::uint32_t*>(word_); }

private:
    cl::CommandQueue queue_;
    cl::Buffer pinned_;
    void* word_;
};

}  // namespace cnocl
