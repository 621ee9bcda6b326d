#include "opencl/probes/int64.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <span>

#include "opencl/probes/probe_kernel.hpp"

namespace cnocl::probes::int64 {
namespace {

using Signed = __int128_t;
using Unsigned = __uint128_t;

constexpr std::array<std::uint64_t, 16> edges{
    0,
    1,
    2,
    0x7FFFFFFF,
    0x80000000,
    0xFFFFFFFF,
    0x100000000,
    0xB504F333,  // The squares of these two lie either side of 2^63.
    0xB504F334,
    0x4000000000000000,
    0x7FFFFFFFFFFFFFFF,
    0x8000000000000000,
    0x8000000000000001,
    0xFFFFFFFF00000000,
    0xFFFFFFFFFFFFFFFE,
    0xFFFFFFFFFFFFFFFF,
};

Signed as_signed(std::uint64_t bits) {
    return static_cast<std::int64_t>(bits);
}

}  // namespace

Results on_host(const Operands& operands) {
    const auto [a, b, c] = operands;
    const Signed signed_product = as_signed(a) * as_signed(b);
    const Unsigned product = Unsigned{a} * b;
    return {static_cast<std::uint64_t>(signed_product >> 64), static_cast<std::uint64_t>(product >> 64),
            static_cast<std::uint64_t>(std::clamp<Signed>(signed_product + as_signed(c), INT64_MIN, INT64_MAX)),
            static_cast<std::uint64_t>(std::min<Unsigned>(product + c, UINT64_MAX))};
}

std::vector<Results> on_device(const opencl::Device& device, const std::vector<Operands>& cases) {
    ProbeKernel probe{device, "probe_int64", 32};
    const cl::Buffer results = probe.upload(std::vector<Results>(cases.size()));
    const cl::Buffer operands = probe.upload(cases);
    probe.run(cases.size(), operands, results, static_cast<cl_uint>(cases.size()));
    return probe.download<Results>(results, cases.size());
}

std::vector<Operands> make_cases(std::uint64_t seed, std::size_t random_count) {
    std::vector<Operands> cases;
    for (const std::uint64_t a : edges) {
        for (const std::uint64_t b : edges) {
            for (const std::uint64_t c : edges) cases.push_back({a, b, c});
        }
    }
    // Vary the operands' sizes: with 64-bit ones, mad_sat would nearly always saturate.
    std::mt19937_64 random{seed};
    const auto operand = [&] {
        const auto bits = static_cast<std::int64_t>(random());
        return static_cast<std::uint64_t>(random() % 4 == 0 ? bits : bits >> (random() % 64));
    };
    for (std::size_t i = 0; i < random_count; ++i) cases.push_back({operand(), operand(), operand()});
    return cases;
}

std::vector<Mismatch> compare(const opencl::Device& device, const std::vector<Operands>& cases) {
    const std::vector<Results> results = on_device(device, cases);
    std::vector<Mismatch> mismatches;
    for (std::size_t i = 0; i < cases.size(); ++i) {
        const Results expected = on_host(cases[i]);
        for (std::size_t k = 0; k < operations.size(); ++k) {
            if (results[i][k] != expected[k])
                mismatches.push_back({operations[k], cases[i], expected[k], results[i][k]});
        }
    }
    return mismatches;
}

bool is_known_flaw(const Mismatch& mismatch) {
    const auto [a, b, c] = mismatch.operands;
    const Signed sum = as_signed(a) * as_signed(b) + as_signed(c);
    const Signed high = sum >> 64;
    return mismatch.operation == "signed mad_sat" && (high == 0 || high == -1) &&
           mismatch.got == static_cast<std::uint64_t>(sum);
}

std::string to_string(const Mismatch& mismatch) {
    const auto operands = std::span{mismatch.operands}.first(mismatch.operation.ends_with("mul_hi") ? 2 : 3);
    return fmt::format("{}({:#018x}): expected {:#018x}, got {:#018x}", mismatch.operation, fmt::join(operands, ", "),
                       mismatch.expected, mismatch.got);
}

}  // namespace cnocl::probes::int64
