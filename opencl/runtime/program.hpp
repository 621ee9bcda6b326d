#pragma once

#include <filesystem>
#include <string>

#include "opencl/runtime/device.hpp"

namespace cnocl::opencl {

/// Each failed build leaves a file *.log here, among the cached kernels: the driver's log, an empty line, and then the
/// platform, device, driver, options and source.
[[nodiscard]] std::filesystem::path build_log_folder();

enum class Caching { on_disk, never };

/// Builds `source` as OpenCL C 1.2 (1.1 where the device has no more), or loads it from the disk cache. Thread-safe.
/// Throws Error (build_failed), quoting the first error and saying where the build log was kept, or cl::Error.
[[nodiscard]] cl::Program build_program(const cl::Context& context, const Device& device, const std::string& source,
                                        const std::string& options = {}, Caching caching = Caching::on_disk);

}  // namespace cnocl::opencl
