// The kernels' exact arithmetic, at the edges that whole hashes almost never reach.

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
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

/// The device's own estimates, and then those moved by 3 ulp either way, which is about the most that OpenCL allows.
constexpr std::array estimate_errors{0, -3, 3};

struct Case {
    std::uint64_t a;
    std::uint64_t b;
    std::uint64_t expected;
};

std::uint64_t number(const nlohmann::json& vector, const char* field) {
    return std::stoull(vector.at(field).get<std::string>(), nullptr, 16);
}

/// Evaluates an OpenCL C expression of the ulongs a and b, built as the device would build cn/gpu.
void check_on_device(const std::string& expression, std::vector<Case> cases, int ulps = 0) {
    const std::string test = R"(#include "estimates.cl"
#define reciprocal(x) as_float(as_int(reciprocal(x)) + ULPS)
#define reciprocal_root(x) as_float(as_int(reciprocal_root(x)) + ULPS)
#include "float_math.cl"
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
    defines["ULPS"] = std::to_string(ulps);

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
    INFO(expression, " gave ", shown.expected, " for a = ", shown.a, ", b = ", shown.b, ", estimates ", ulps,
         " ulp off");
    CHECK(all_right);
}

}  // namespace

TEST_CASE("the square root is exact on both sides of every step") {
    std::vector<Case> cases;
    const nlohmann::json vectors = load_vectors("primitives.json").at("sqrt33");
    for (const auto& vector : vectors) cases.push_back({number(vector, "n"), 0, number(vector, "root")});
    // The two ends of the range, where an estimate can fall outside it.
    const auto first_input = [](std::uint64_t root) { return (root << 32U) + (root * root + 3) / 4; };
    for (std::uint64_t root = 1; root < 3000; ++root) {
        cases.push_back({first_input(root) - 1, 0, root - 1});
        cases.push_back({first_input(3558067408 - root), 0, 3558067408 - root});
    }
    std::mt19937_64 random{1};
    for (int i = 0; i < random_cases; ++i) {
        const std::uint64_t root = 1 + random() % 3558067407;
        const std::uint64_t step = first_input(root);
        cases.push_back({step, 0, root});
        cases.push_back({step - 1, 0, root - 1});
    }
    for (const int ulps : estimate_errors) check_on_device("sqrt33(a)", cases, ulps);
}

TEST_CASE("base 2's division is exact on both sides of every step") {
    std::vector<Case> cases;
    const nlohmann::json vectors = load_vectors("primitives.json").at("base2_division");
    for (const auto& v : vectors) cases.push_back({number(v, "dividend"), number(v, "v"), number(v, "quot")});
    for (const std::uint64_t divisor : {0x80000001U, 0x8000007FU, 0x80000081U, 0xFFFFFF7FU, 0xFFFFFFFFU}) {
        for (const std::uint64_t dividend : {std::uint64_t{0}, divisor - 1, divisor, divisor << 32U, UINT64_MAX}) {
            cases.push_back({dividend, divisor, (dividend / divisor & UINT32_MAX) | dividend % divisor << 32U});
        }
    }
    std::mt19937_64 random{2};
    for (int i = 0; i < random_cases; ++i) {
        const std::uint64_t divisor = (random() & UINT32_MAX) | 0x80000001U;
        const std::uint64_t any = random() >> (i % 2 == 0 ? 0 : random() % 64);
        for (const std::uint64_t dividend : {any, any - any % divisor, any - any % divisor - 1}) {
            cases.push_back({dividend, divisor, (dividend / divisor & UINT32_MAX) | dividend % divisor << 32U});
        }
    }
    for (const int ulps : estimate_errors) check_on_device("as_ulong(divide_by_large(a, (uint)b))", cases, ulps);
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
    for (const int ulps : estimate_errors) {
        check_on_device("as_uint(divide_by_estimates(as_float((uint)a), as_float((uint)b)))", cases, ulps);
    }
}
