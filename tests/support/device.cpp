#include "tests/support/device.hpp"

#include <fmt/core.h>

#include "support/error.hpp"
#include "support/os.hpp"

namespace cnocl::test {
namespace {

opencl::Device choose_device() {
    const std::string wanted = os::environment("CNOCL_TEST_DEVICE").value_or("0");
    for (const opencl::Device& device : opencl::find_devices()) {
        if (std::to_string(device.description.index) != wanted) continue;
        fmt::print("Testing on {}\n", opencl::label(device.description));
        return device;
    }
    throw Error{Status::no_device, fmt::format("CNOCL_TEST_DEVICE is {:?}, which is no device's index", wanted)};
}

}  // namespace

const opencl::Device& test_device() {
    static const opencl::Device device = choose_device();
    return device;
}

}  // namespace cnocl::test
