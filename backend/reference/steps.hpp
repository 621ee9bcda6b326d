#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

#include "backend/reference/block.hpp"
#include "backend/reference/floats.hpp"

/// The arithmetic that variants add to the main loop.
namespace cnocl::reference {

/// Base 1: alters byte 11.
[[nodiscard]] inline Halves tweak_byte_11(Halves y) {
    constexpr std::uint64_t flip = 0x10'30'10'10'00'30'00'10;  // The first entry is the lowest byte.
    const std::uint64_t t = y.hi >> 24;
    const std::uint64_t i = (t & 1) | (t >> 3 & 6);
    return {y.lo, y.hi ^ (flip >> 8 * i & 255) << 24};
}

/// Base 2: the quotient's low 32 bits, with the remainder above them.
[[nodiscard]] inline std::uint64_t packed_division(std::uint64_t dividend, std::uint32_t divisor) {
    return join(low32(dividend / divisor), low32(dividend % divisor));
}

/// Base 2: floor(2 sqrt(2^64 + n)) - 2^33, exactly.
[[nodiscard]] inline std::uint32_t sqrt33(std::uint64_t n) {
    // The root of 1 + n / 2^64 has a fraction of 52 bits: the result, and 19 bits more. Its error is less than 2.
    constexpr auto one = std::bit_cast<std::uint64_t>(1.0);
    constexpr std::uint64_t step = 1 << 19;
    const auto estimate = std::bit_cast<std::uint64_t>(std::sqrt(std::bit_cast<double>(one | n >> 12)));
    if ((estimate + 2) % step >= 4) [[likely]] {
        return low32(estimate / step);
    }

    // The estimate is too close to a step to tell on which side it lies. The least n whose root is r decides.
    const std::uint64_t r = low32((estimate + 2) / step);
    const std::uint64_t half = r / 2;
    const std::uint64_t odd = r % 2;
    return low32((r << 32) + half * (half + odd) + odd <= n ? r : r - 1);
}

/// Heavy: n / (k | 5), both signed, rounded toward zero. The one overflow wraps.
[[nodiscard]] inline std::uint64_t heavy_division(std::uint64_t n, std::uint32_t k) {
    const std::int64_t divisor = static_cast<std::int32_t>(k | 5);
    if (divisor == -1) return 0 - n;  // A signed division would trap on -2^63.
    return static_cast<std::uint64_t>(static_cast<std::int64_t>(n) / divisor);
}

/// cn/ccx: returns the altered block and updates `f`. The thread must round to nearest.
[[nodiscard]] inline Block float_step(Block x, Floats& f) {
    const Floats t = to_floats(as<Words>(x)) + f;
    x ^= as<Block>(to_words(wrap(f) * big));
    f += wrap((t * t) * t);
    return x;
}

/// All 128 bits of the product, the upper half in `lo`.
[[nodiscard]] inline Halves swapped_product(std::uint64_t x, std::uint64_t y) {
    __extension__ using Wide = unsigned __int128;
    const Wide product = Wide{x} * y;
    return {static_cast<std::uint64_t>(product >> 64), static_cast<std::uint64_t>(product)};
}

}  // namespace cnocl::reference
