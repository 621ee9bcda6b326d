#pragma once

#include "opencl/runtime/cl.hpp"
#include "opencl/runtime/description.hpp"

namespace cnocl::opencl {

/// A device that is in this machine: the driver's handle, and what the driver says about it.
struct Device {
    cl::Device handle;  ///< Null if it has only been described so far.
    Description description;
};

}  // namespace cnocl::opencl
