#pragma once

#include "backend/core/algorithm.hpp"
#include "backend/core/settings.hpp"
#include "opencl/runtime/device.hpp"

namespace cnocl {

/// The settings, less each feature that does not compile on the device or computes wrongly there. Tries only those that
/// are in use and in doubt, each once in the life of the process, and logs those that fail. Thread-safe.
/// Throws cl::Error or Error (device_failed) if the device itself fails, which is no verdict on a feature.
[[nodiscard]] Settings without_failing_features(const cl::Context& context, const opencl::Device& device,
                                                const Algorithm& algorithm, Settings settings);

}  // namespace cnocl
