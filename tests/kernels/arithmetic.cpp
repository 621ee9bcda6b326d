// The kernels' exact arithmetic, at the edges that whole hashes almost never reach.

#include <doctest/doctest.h>

#include <algorithm>
#include <bit>
#include <random>

#include "backend/plan/defines.hpp"
#include "opencl/runtime/program.hpp"
#include "tests/support/planned.hpp"
#include "tests/support/vectors.hpp"

using namespace cnocl;
using namespace cnocl::test;

namespace {

constexpr int random_cases = 200000;

struct Case {
    std::uint64_t a;
    std::uint64_t b;
    std::uint64_t expected;
};

std::uint64_t number(const nlohmann::json& vector, const char* field) {
    return std::stoull(vector.at(field).get<std::string>(), nullptr, 16);
}

/// Evaluates an OpenCL C expression of the ulongs a and b, built as the device would build cn/gpu.
void check_on_device(const std::string& expression, std::vector<Case> cases) {
    const std::string test = R"(#include "float_math.cl"
#include "integer_math.cl"
__kernel void evaluate(__global ulong* cases) {
    cases += 3 * get_global_id(0);
    const ulong a = cases[0], b = cases[1];
    cases[2] = EXPRESSION;
})";
    const opencl::Device& device = test_device();
    const Algorithm& algorithm = algorithm_named("cn/gpu");
    opencl::EmbeddedFiles files = opencl::kernel_files();
    files["test.cl"] = test;
    opencl::Defines defines = kernel_defines(device.description, algorithm, planned_settings(algorithm));
    defines["EXPRESSION"] = expression;

    const cl::Context context{device.handle};
    const cl::CommandQueue queue{context};
    cl::Kernel kernel{opencl::build_program(context, device, opencl::assemble(files, "test.cl", defines),
                                            kernel_options(device.description, algorithm)),
                      "evaluate"};
    std::vector<Case> got = cases;
    for (Case& one : got) one.expected = ~one.expected;
    const std::size_t bytes = got.size() * sizeof(Case);
    const cl::Buffer buffer{context, CL_MEM_COPY_HOST_PTR, bytes, got.data()};
    kernel.setArg(0, buffer);
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, got.size());
    queue.enqueueReadBuffer(buffer, CL_TRUE, 0, bytes, got.data());

    const auto wrong = std::ranges::mismatch(cases, got, {}, &Case::expected, &Case::expected);
    const bool all_right = wrong.in1 == cases.end();
    const Case shown = all_right ? Case{} : *wrong.in2;
    INFO(expression, " gave ", shown.expected, " for a = ", shown.a, ", b = ", shown.b);
    CHECK(all_right);
}

}  // namespace

TEST_CASE("the square root is exact on both sides of every step") {
    std::vector<Case> cases;
    const nlohmann::json vectors = load_vectors("primitives.json").at("sqrt33");
    for (const auto& vector : vectors) cases.push_back({number(vector, "n"), 0, number(vector, "root")});
    std::mt19937_64 random{1};
    for (int i = 0; i < random_cases; ++i) {
        const std::uint64_t root = 1 + random() % 3558067407;
        const std::uint64_t step = (root << 32U) + (root * root + 3) / 4;
        cases.push_back({step, 0, root});
        cases.push_back({step - 1, 0, root - 1});
    }
    check_on_device("sqrt33(a)", cases);
}

TEST_CASE("base 2's division is exact on both sides of every step") {
    std::vector<Case> cases;
    const nlohmann::json vectors = load_vectors("primitives.json").at("base2_division");
    for (const auto& v : vectors) cases.push_back({number(v, "dividend"), number(v, "v"), number(v, "quot")});
    std::mt19937_64 random{2};
    for (int i = 0; i < random_cases; ++i) {
        const std::uint64_t divisor = (random() & UINT32_MAX) | 0x80000001U;
        const std::uint64_t any = random() >> (i % 2 == 0 ? 0 : random() % 64);
        for (const std::uint64_t dividend : {any, any - any % divisor, any - any % divisor - 1}) {
            cases.push_back({dividend, divisor, (dividend / divisor & UINT32_MAX) | dividend % divisor << 32U});
        }
    }
    check_on_device("as_ulong(divide_by_large(a, (uint)b))", cases);
}

TEST_CASE("cn-heavy's division is exact, and wraps where it overflows") {
    std::vector<Case> cases;
    const nlohmann::json vectors = load_vectors("primitives.json").at("heavy_division");
    for (const auto& v : vectors) cases.push_back({number(v, "n"), number(v, "k") | 5U, number(v, "z")});
    std::mt19937_64 random{3};
    for (int i = 0; i < random_cases; ++i) {
        const std::int64_t divisor = static_cast<std::int32_t>(random()) >> (random() % 32) | 5;
        const std::int64_t any = static_cast<std::int64_t>(random()) >> (i % 2 == 0 ? 0 : random() % 64);
        for (const std::int64_t dividend : {any, any - any % divisor, any - any % divisor - (any < 0 ? -1 : 1)}) {
            cases.push_back(std::bit_cast<Case>(std::array{dividend, divisor, dividend / divisor}));
        }
    }
    check_on_device("divide_signed(as_long(a), as_int((uint)b))", cases);
}

TEST_CASE("cn/gpu's division is correctly rounded, with or without the device's help") {
    std::vector<Case> cases;
    std::mt19937_64 random{4};
    const auto any_float = [&](std::uint64_t least_exponent) {
        // Long runs of equal bits give the quotients that lie closest to half way.
        const std::uint64_t sparse = random() & random() & random() & random();
        const std::uint64_t fraction = std::array{random(), sparse, ~sparse}.at(random() % 3);
        return static_cast<std::uint32_t>((fraction & 0x807FFFFFU) | (least_exponent + random() % 110) << 23U);
    };
    for (int i = 0; i < 3 * random_cases; ++i) {
        const std::uint32_t dividend = i == 0 ? 0 : any_float(127);
        const std::uint32_t divisor = any_float(128);
        const float quotient = std::bit_cast<float>(dividend) / std::bit_cast<float>(divisor);
        cases.push_back({dividend, divisor, std::bit_cast<std::uint32_t>(quotient)});
    }
    check_on_device("as_uint(divide_exactly(as_float((uint)a), as_float((uint)b)))", cases);
    check_on_device("as_uint(divide_as_integers(as_float((uint)a), as_float((uint)b)))", cases);
}
