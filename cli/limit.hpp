#pragma once

#include <string>

#include "backend/plan/plan.hpp"
#include "opencl/runtime/device.hpp"

namespace cnocl::cli {

/// The hash rate that a device's own memory or instruction issue allows.
struct Limit {
    double hashes_per_s = 0;
    std::string bound;  ///< What was measured.
};

[[nodiscard]] Limit measure_limit(const opencl::Device& device, const Algorithm& algorithm, const Plan& plan);

}  // namespace cnocl::cli
