#pragma once

// Khronos' C++ bindings, limited to OpenCL 1.2 calls and willing to run on 1.1 (Mesa's Clover).
#define CL_TARGET_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 110
#define CL_HPP_ENABLE_EXCEPTIONS
#include <CL/opencl.hpp>

#include <string>

#include "support/error.hpp"

namespace cnocl::opencl {

/// The failed call and its code by name: "clFinish gave CL_OUT_OF_RESOURCES (-5)".
[[nodiscard]] std::string describe(const cl::Error& error);

/// The same as an Error, with the status that the call's code means.
[[nodiscard]] Error to_error(const cl::Error& error);

}  // namespace cnocl::opencl
