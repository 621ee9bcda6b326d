// The trials that decide whether a device may use a feature.

#include "backend/gpus/features.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "backend/engine/stream/feature_test.hpp"
#include "backend/plan/defines.hpp"
#include "opencl/runtime/program.hpp"
#include "tests/support/planned.hpp"

using namespace cnocl;
using namespace cnocl::test;

namespace {

/// The test device under another card's name, which decides the features that it is offered.
opencl::Device disguised_as(const std::string& name) {
    opencl::Device device = test_device();
    device.description.device_name = name;
    device.description.device_type = "GPU";
    device.description.nv_compute_capability = 0;
    return device;
}

/// How many of the proof's first 256 work-items pass if divide_short starts from this OpenCL C expression of x.
std::ptrdiff_t items_that_pass(const std::string& reciprocal) {
    const opencl::Device device = disguised_as("Ellesmere");
    const Algorithm& algorithm = algorithm_named("cn/gpu");
    opencl::Defines defines = kernel_defines(device.description, algorithm, {.vendor_paths = true});
    defines["rough_reciprocal"] = "test_reciprocal";
    const std::string test = R"(#include "prelude.cl"
STEP float test_reciprocal(float x) { return )" +
                             reciprocal + R"(; }
#include "feature_test.cl")";
    opencl::EmbeddedFiles files = opencl::kernel_files();
    files["test.cl"] = test;

    const cl::Context context{device.handle};
    const cl::CommandQueue queue{context};
    cl::Kernel kernel{opencl::build_program(context, device, opencl::assemble(files, "test.cl", defines),
                                            kernel_options(device.description, algorithm)),
                      "test_features"};
    std::vector<cl_uint> passed(256);
    const std::size_t bytes = passed.size() * sizeof(cl_uint);
    const cl::Buffer buffer{context, CL_MEM_COPY_HOST_PTR, bytes, passed.data()};
    kernel.setArg(0, buffer);
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, passed.size(), 64);
    queue.enqueueReadBuffer(buffer, CL_TRUE, 0, bytes, passed.data());
    return std::ranges::count(passed, 1U);
}

}  // namespace

TEST_CASE("the proof of the short division finds the two divisors that a reciprocal one ulp off gets wrong") {
    REQUIRE(test_device().description.exact_division);
    CHECK(items_that_pass("1.0f / x") == 256);
    // Both belong to the first work-item: their fractions are 7FFFFF and 7FFFFD.
    CHECK(items_that_pass("as_float(as_uint(1.0f / x) - 1)") == 255);
    CHECK(items_that_pass("1.001f / x") == 0);
    CHECK(items_that_pass("fabs(x) > 0x1p100f ? 0.0f : 1.0f / x") == 0);
}

TEST_CASE("a feature that the driver cannot compile is turned off, and no other") {
    const opencl::Device device = disguised_as("gfx1030");
    const bool is_amd = arch_of(test_device().description) == Arch::amd;
    const Settings wanted{.lanes = 4, .vendor_paths = true};
    Settings expected = wanted;
    expected.shuffles = expected.byte_dot = is_amd;
    CHECK(without_failing_features(cl::Context{device.handle}, device, algorithm_named("cn/2"), wanted) == expected);
}

TEST_CASE("where no feature is in doubt, the device is left alone") {
    const opencl::Device absent{.description = disguised_as("Ellesmere").description};
    const Settings wanted{.vendor_paths = true};
    CHECK(without_failing_features(cl::Context{}, absent, algorithm_named("cn/ccx"), wanted) == wanted);
}

TEST_CASE("the planned features pass their trials, and so does the short division" * doctest::test_suite("slow")) {
    const Algorithm& algorithm = algorithm_named("cn/gpu");
    const bool is_cpu = test_device().description.device_type == "CPU";
    const opencl::Device device = is_cpu ? disguised_as("Ellesmere") : test_device();
    Settings wanted = planned_settings(algorithm);
    wanted.vendor_paths = true;
    const Settings left = without_failing_features(cl::Context{device.handle}, device, algorithm, wanted);
    // Intel's runtime for CPUs has a reciprocal of 12 bits, which the proof must refuse.
    if (is_cpu && device.description.platform_name.starts_with("Intel")) wanted.short_division = false;
    CHECK(left == wanted);
}
