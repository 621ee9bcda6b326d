#pragma once

#include <array>
#include <cstdint>

#include "backend/reference/block.hpp"

/// The arithmetic that variants add to the main loop.
namespace cnocl::reference {

/// Base 1: alters byte 11.
[[nodiscard]] Block tweak_byte_11(Block y);

/// Base 2: the quotient's low 32 bits, with the remainder above them.
[[nodiscard]] std::uint64_t packed_division(std::uint64_t dividend, std::uint32_t divisor);

/// Base 2: floor(2 sqrt(2^64 + n)) - 2^33, exactly.
[[nodiscard]] std::uint32_t sqrt33(std::uint64_t n);

/// Heavy: n / (k | 5), both signed, rounded toward zero. The one overflow wraps.
[[nodiscard]] std::uint64_t heavy_division(std::uint64_t n, std::uint32_t k);

using Floats = std::array<float, 4>;

/// cn/ccx: returns the altered block and updates `f`. The thread must round to nearest.
[[nodiscard]] Block float_step(Block x, Floats& f);

/// All 128 bits of the product, the upper half in `lo`.
[[nodiscard]] inline Block swapped_product(std::uint64_t x, std::uint64_t y) {
    __extension__ using Wide = unsigned __int128;
    const Wide product = Wide{x} * y;
    return {static_cast<std::uint64_t>(product >> 64), static_cast<std::uint64_t>(product)};
}

}  // namespace cnocl::reference
