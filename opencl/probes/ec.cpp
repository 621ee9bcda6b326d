#include "opencl/probes/ec.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "opencl/probes/probe_kernel.hpp"
#include "support/hex.hpp"

namespace cnocl::probes::ec {
namespace {

/// As Curve in probe_ec.cl.
struct Constants {
    Number p, gx, gy;
    std::uint32_t inverse;
};

Number number_of(std::string_view hex) {
    const Bytes bytes = from_hex(hex);
    Number number{};
    for (std::size_t i = 0; i < bytes.size(); ++i) {
        number.at(i / 4) |= std::uint32_t{bytes[bytes.size() - 1 - i]} << 8 * (i % 4);
    }
    return number;
}

Constants constants_of(const Curve& curve) {
    const Number p = number_of(curve.p);
    // Each step of Newton's method doubles the number of right bits.
    std::uint32_t inverse = 1;
    for (int step = 0; step < 5; ++step) inverse *= 2 - p[0] * inverse;
    return {p, number_of(curve.gx), number_of(curve.gy), 0 - inverse};
}

}  // namespace

std::string to_string(const Number& number) {
    return fmt::format("{:08x}", fmt::join(number.rbegin(), number.rend(), ""));
}

Products multiply(const opencl::Device& device, const Curve& curve, const std::vector<Scalar>& scalars) {
    ProbeKernel probe{device, "probe_ec", 64};
    const cl::Buffer constants = probe.upload(std::vector{constants_of(curve)});
    const cl::Buffer input = probe.upload(scalars);
    // Zeros stand for infinity, so the output starts as something else, which shows a launch that did nothing.
    const cl::Buffer output = probe.upload(Bytes(scalars.size() * sizeof(Point), 0xFF));

    Products products{
        .group_size = probe.group_size(),
        .kernel_max_group_size = probe.kernel().getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device.handle),
        .kernel_local_bytes = probe.kernel().getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(device.handle),
    };
    // Enough to fill the device several times over, and still a short launch.
    const std::size_t launch_size = std::size_t{4096} * std::max(device.description.compute_units, 1U);
    for (std::size_t first = 0; first < scalars.size(); first += launch_size) {
        const std::size_t end = std::min(first + launch_size, scalars.size());
        products.kernel_seconds +=
            probe.run(end - first, constants, input, output, static_cast<cl_uint>(first), static_cast<cl_uint>(end));
    }
    products.points = probe.download<Point>(output, scalars.size());
    return products;
}

}  // namespace cnocl::probes::ec
