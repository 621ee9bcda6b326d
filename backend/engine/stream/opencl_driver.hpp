#pragma once

#include <memory>

#include "backend/engine/stream/stream.hpp"
#include "opencl/runtime/device.hpp"

namespace cnocl {

/// A device that has only been described is opened when it is first used.
[[nodiscard]] std::unique_ptr<Driver> make_opencl_driver(const opencl::Device& device);

}  // namespace cnocl
