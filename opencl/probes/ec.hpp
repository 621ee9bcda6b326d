#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "opencl/runtime/device.hpp"

/// Scalar multiplication on elliptic curves of 160 bits. It does not run in constant time: give it no secret.
namespace cnocl::probes::ec {

/// y^2 = x^3 - 3x + b modulo p, with the base point G, in hex. Multiplying never needs b.
struct Curve {
    std::string_view name, p, gx, gy;
};

inline constexpr std::array<Curve, 2> curves{{
    {"demo160", "c1c627e1638fdc8e24299bb041e4e23af4bb5427", "010aff82b3ac72569ae645af3b527be133442131",
     "46b8ec1e6d71e5ecb549614887d57a287df573cc"},
    {"secp160r1", "ffffffffffffffffffffffffffffffff7fffffff", "4a96b5688ef573284664698968c38bb913cbfc82",
     "23a628553168947d59dcc912042351377ac5fb32"},
}};

/// Most significant byte first. It may be zero, or above the order of G.
using Scalar = std::array<std::uint8_t, 21>;

/// Least significant limb first.
using Number = std::array<std::uint32_t, 5>;

/// Infinity is all zeros, which lies on neither curve.
struct Point {
    Number x, y;
    Number x_mont, y_mont;  ///< Times 2^160, modulo p.

    bool operator==(const Point&) const = default;
    [[nodiscard]] bool is_infinity() const { return *this == Point{}; }
};

struct Products {
    std::vector<Point> points;  ///< One for each scalar.
    double kernel_seconds = 0;
    std::size_t group_size = 0;             ///< As launched.
    std::size_t kernel_max_group_size = 0;  ///< The most that the driver allows this kernel.
    std::uint64_t kernel_local_bytes = 0;
};

/// 40 hex digits.
[[nodiscard]] std::string to_string(const Number& number);

/// `scalars` is not empty.
[[nodiscard]] Products multiply(const opencl::Device& device, const Curve& curve, const std::vector<Scalar>& scalars);

}  // namespace cnocl::probes::ec
