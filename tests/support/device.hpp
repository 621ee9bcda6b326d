#pragma once

#include "opencl/runtime/device.hpp"

namespace cnocl::test {

/// The device that CNOCL_TEST_DEVICE gives the index of, or else the first: a GPU where there is one.
/// Throws, and so fails the test, if there is none.
[[nodiscard]] const opencl::Device& test_device();

}  // namespace cnocl::test
