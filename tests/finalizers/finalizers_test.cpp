#include <doctest/doctest.h>

#include <array>
#include <random>
#include <vector>

#include "backend/reference/final_hashes.hpp"
#include "opencl/runtime/program.hpp"
#include "opencl/runtime/source.hpp"
#include "tests/support/device.hpp"
#include "tests/support/vectors.hpp"

namespace cnocl::test {
namespace {

constexpr std::string_view harness = R"(
#include "blake256.cl"
#include "groestl256.cl"
#include "jh256.cl"
#include "skein512.cl"

__kernel void all_four(__global const ulong* states, __global ulong* hashes) {
    ulong state[25];
    ulong hash[16];
    for (uint i = 0; i < 25; ++i) state[i] = states[25 * get_global_id(0) + i];
    blake256(state, hash);
    groestl256(state, hash + 4);
    jh256(state, hash + 8);
    skein512_256(state, hash + 12);
    for (uint i = 0; i < 16; ++i) hashes[16 * get_global_id(0) + i] = hash[i];
}
)";

struct Function {
    std::string name;
    Hash (*reference)(ByteView);
};

std::array<Function, 4> functions() {
    return {{{"blake256", reference::blake256},
             {"groestl256", reference::groestl256},
             {"jh256", reference::jh256},
             {"skein512-256", reference::skein512_256}}};
}

using FourHashes = std::array<Hash, 4>;

std::vector<FourHashes> hash_on_device(std::vector<State> states) {
    const opencl::Device& device = test_device();
    opencl::EmbeddedFiles files = opencl::kernel_files();
    files.emplace("harness.cl", harness);
    const cl::Context context{device.handle};
    const cl::CommandQueue queue{context, device.handle};
    cl::Kernel kernel{opencl::build_program(context, device, opencl::assemble(files, "harness.cl", {})), "all_four"};

    std::vector<FourHashes> hashes(states.size());
    const cl::Buffer input{context, CL_MEM_COPY_HOST_PTR, states.size() * sizeof(State), states.data()};
    const cl::Buffer output{context, CL_MEM_WRITE_ONLY, hashes.size() * sizeof(FourHashes)};
    kernel.setArg(0, input);
    kernel.setArg(1, output);
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, cl::NDRange{states.size()}, cl::NDRange{1});
    queue.enqueueReadBuffer(output, CL_TRUE, 0, hashes.size() * sizeof(FourHashes), hashes.data());
    return hashes;
}

TEST_CASE("the device's final hashes equal the reference's") {
    std::vector<State> states(64);
    states[1].fill(0xFF);
    std::mt19937 random{11};
    for (State& state : std::span{states}.subspan(2)) {
        for (std::uint8_t& byte : state) byte = static_cast<std::uint8_t>(random());
    }
    const std::vector<FourHashes> hashes = hash_on_device(states);
    for (std::size_t i = 0; i < states.size(); ++i) {
        for (std::size_t f = 0; f < 4; ++f) {
            INFO(functions()[f].name, " of state ", i);
            CHECK(to_hex(hashes[i][f]) == to_hex(functions()[f].reference(states[i])));
        }
    }
}

TEST_CASE("the device gives the known answers for 200 bytes" * doctest::test_suite("shared")) {
    const auto vectors = load_shared_vectors("finalizers.json");
    if (!vectors) return;
    for (std::size_t f = 0; f < 4; ++f) {
        INFO(functions()[f].name);
        std::vector<State> states;
        std::vector<std::string> expected;
        for (const auto& vector : *vectors) {
            const Bytes input = from_hex(vector.at("input").get<std::string>());
            if (vector.at("function") != functions()[f].name || input.size() != sizeof(State)) continue;
            states.push_back(load<State>(input.data()));
            expected.push_back(vector.at("hash"));
        }
        REQUIRE_FALSE(states.empty());
        const std::vector<FourHashes> hashes = hash_on_device(states);
        for (std::size_t i = 0; i < states.size(); ++i) CHECK(to_hex(hashes[i][f]) == expected[i]);
    }
}

}  // namespace
}  // namespace cnocl::test
