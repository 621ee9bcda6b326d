#pragma once

#include <array>
#include <cstdint>

#include "backend/core/words.hpp"

namespace cnocl::reference {

/// 16 bytes, seen as two halves or as four words.
struct Block {
    std::uint64_t lo;
    std::uint64_t hi;

    bool operator==(const Block&) const = default;
};

using Words = std::array<std::uint32_t, 4>;

[[nodiscard]] constexpr Words words_of(Block x) {
    return {low32(x.lo), high32(x.lo), low32(x.hi), high32(x.hi)};
}

[[nodiscard]] constexpr Block block_of(const Words& w) {
    return {join(w[0], w[1]), join(w[2], w[3])};
}

[[nodiscard]] constexpr Block operator^(Block x, Block y) {
    return {x.lo ^ y.lo, x.hi ^ y.hi};
}

constexpr Block& operator^=(Block& x, Block y) {
    return x = x ^ y;
}

/// Half by half, with no carry between them.
[[nodiscard]] constexpr Block operator+(Block x, Block y) {
    return {x.lo + y.lo, x.hi + y.hi};
}

}  // namespace cnocl::reference
