#pragma once

#include <chrono>

#include "opencl/runtime/cl.hpp"

namespace cnocl::opencl {

/// Whether the command has ended. Never blocks. Throws cl::Error if the command failed.
[[nodiscard]] bool has_ended(const cl::Event& event);

/// Flushes the command's queue and sleeps until it ends; the drivers' own waits spin a CPU core.
/// Throws Error (device_failed) after `limit`, or cl::Error.
void wait_for(const cl::Event& event, std::chrono::milliseconds limit = std::chrono::minutes{2});

/// How long an ended command ran. Its queue needs CL_QUEUE_PROFILING_ENABLE.
[[nodiscard]] double device_seconds(const cl::Event& event);

}  // namespace cnocl::opencl
