#pragma once

#include <string>

#include "backend/core/algorithm.hpp"
#include "backend/core/settings.hpp"
#include "opencl/runtime/description.hpp"
#include "opencl/runtime/source.hpp"

namespace cnocl {

/// Every define that the kernels test. They test none of the compiler's own, which differ between drivers.
/// Throws Error (unsupported) if the device cannot compute the algorithm exactly.
[[nodiscard]] opencl::Defines kernel_defines(const opencl::Description& device, const Algorithm& algorithm,
                                             const Settings& settings);

/// The compiler options that go with those defines.
[[nodiscard]] std::string kernel_options(const opencl::Description& device, const Algorithm& algorithm);

/// The same for cn1, which may have more.
[[nodiscard]] std::string mix_options(const opencl::Description& device, const Algorithm& algorithm,
                                      const Settings& settings);

}  // namespace cnocl
