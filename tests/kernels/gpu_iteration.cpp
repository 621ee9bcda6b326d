// One iteration of cn/gpu on lines that whole hashes almost never meet: with zeros, and with sums that cancel.

#include <doctest/doctest.h>

#include "backend/core/words.hpp"
#include "backend/plan/defines.hpp"
#include "opencl/runtime/program.hpp"
#include "support/hex.hpp"
#include "tests/support/planned.hpp"
#include "tests/support/vectors.hpp"

using namespace cnocl;
using namespace cnocl::test;

namespace {

// Each team has 128 bytes: the line, the four floats that are fed back, and the next address.
constexpr std::size_t team_bytes = 128;
constexpr std::size_t team_lanes = 16;
constexpr std::string_view iteration_kernel = R"(#include "cn1_gpu.cl"
MIX_KERNEL iterate(__global uchar* data) {
    __local uint4 exchange[EXCHANGE_BLOCKS(MIX_GROUP)];
    const Team team = team_join(exchange);
    const Pad pad = {data + 128 * team_hash(), 1};
    __global float* const saved = (__global float*)(pad.first + 64) + team.lane % 4;
    float back = *saved;
    team_sync();
    const float4 seeds = convert_float4(vload4(team.lane / 4, GPU_SEEDS)) * 0x1p-7f;
    const uint next = gpu_iteration(pad, team, 0, seeds, &back);
    if (team.lane < 4) *saved = back;
    if (team.lane == 0) *(__global uint*)(pad.first + 80) = next;
})";

void check_iterations(bool halved) {
    const opencl::Device& device = test_device();
    const Algorithm& algorithm = algorithm_named("cn/gpu");
    Settings settings = planned_settings(algorithm);
    settings.layout = Layout::contiguous;
    settings.worksize = 4;
    settings.unroll = 1;
    opencl::EmbeddedFiles files = opencl::kernel_files();
    files["test.cl"] = iteration_kernel;
    opencl::Defines defines = kernel_defines(device.description, algorithm, settings);
    defines["USE_REGISTER_TUPLES"] = halved ? "1" : "0";
    const std::string options = kernel_options(device.description, algorithm);
    const bool has_subnormals = (device.handle.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_DENORM) != 0 &&
                                options.find("denorms-are-zero") == std::string::npos;

    const cl::Context context{device.handle};
    const cl::CommandQueue queue{context};
    cl::Kernel kernel{opencl::build_program(context, device, opencl::assemble(files, "test.cl", defines), options),
                      "iterate"};
    const nlohmann::json vectors = load_vectors("primitives.json").at("gpu_iteration");
    for (const nlohmann::json& vector : vectors) {
        INFO(vector.value("note", "a random line"), halved ? ", with halved pins" : "");
        if (vector.contains("subnormal") && !has_subnormals) {
            MESSAGE("not tried, since subnormal floats are flushed to zero on this device");
            continue;
        }
        const auto field = [&](const char* name) { return vector.at(name).get<std::string>(); };
        Bytes data = from_hex(field("line") + field("back"));
        data.resize(settings.worksize * team_bytes, 0x3C);
        const cl::Buffer buffer{context, CL_MEM_COPY_HOST_PTR, data.size(), data.data()};
        kernel.setArg(0, buffer);
        const cl::NDRange group{settings.worksize * team_lanes};
        queue.enqueueNDRangeKernel(kernel, cl::NullRange, group, group);
        queue.enqueueReadBuffer(buffer, CL_TRUE, 0, data.size(), data.data());
        CHECK(to_hex(ByteView{data}.first(80)) == field("line_out") + field("back_out"));
        CHECK(load<std::uint32_t>(&data[80]) == vector.at("next_p").get<std::uint32_t>());
    }
}

}  // namespace

TEST_CASE("cn/gpu's iteration is exact for zeros and for sums that cancel, with whole or halved pins") {
    check_iterations(false);
    check_iterations(true);
}
