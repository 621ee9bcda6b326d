#include "opencl/probes/ceilings.hpp"

#include <algorithm>

#include "opencl/probes/probe_kernel.hpp"
#include "opencl/runtime/wait.hpp"

namespace cnocl::probes {
namespace {

constexpr double long_enough_s = 0.05;

/// Steps per second, from the first launch that is long enough. `run` takes the steps and gives the seconds.
template <typename Launch>
double step_rate(const Launch& run) {
    for (cl_uint steps = 4;; steps *= 2) {
        const double seconds = run(steps);
        // One launch can be slow for reasons of its own, such as a compiler that waited until now.
        if (seconds < long_enough_s && steps < 1U << 30U) continue;
        const double again = run(steps);
        if (again >= long_enough_s / 2 || steps >= 1U << 30U) return steps / std::min(seconds, again);
    }
}

double copy_rate(const ProbeKernel& probe, const cl::Buffer& buffer, std::size_t bytes) {
    const std::size_t half = std::min<std::size_t>(bytes / 2, std::size_t{1} << 30U);
    double best = 0;
    for (int i = 0; i < 3; ++i) {
        cl::Event event;
        probe.queue().enqueueCopyBuffer(buffer, buffer, 0, half, half, nullptr, &event);
        opencl::wait_for(event);
        best = std::max(best, 2.0 * static_cast<double>(half) / opencl::device_seconds(event));
    }
    return best;
}

}  // namespace

MemoryCeiling memory_ceiling(const opencl::Device& device, std::uint64_t bytes, std::uint32_t chains) {
    constexpr std::size_t block_bytes = 16;
    ProbeKernel probe{device, "probe_walk", 32};
    const std::size_t size = std::min(bytes, device.description.max_alloc);
    const cl::Buffer areas = probe.buffer(size);

    MemoryCeiling ceiling{.bytes_per_s = copy_rate(probe, areas, size)};
    for (const cl_uint count : {chains, 2 * chains, 4 * chains}) {
        const auto area_blocks = static_cast<cl_uint>(size / block_bytes / count);
        const double rate =
            step_rate([&](cl_uint steps) { return probe.run(count, areas, area_blocks, count, steps); });
        ceiling.accesses_per_s = std::max(ceiling.accesses_per_s, rate * count);
    }
    return ceiling;
}

double issue_ceiling(const opencl::Device& device) {
    constexpr double instructions_per_step = 256;
    ProbeKernel probe{device, "probe_issue", 256};
    const cl::Buffer sink = probe.buffer(sizeof(cl_float4));
    const std::size_t items = probe.group_size() * 32 * std::max(device.description.compute_units, 1U);
    const double rate = step_rate([&](cl_uint steps) { return probe.run(items, sink, steps); });
    return rate * instructions_per_step * static_cast<double>(items);
}

}  // namespace cnocl::probes
