#pragma once

#include <cstdint>

#include "backend/core/words.hpp"
#include "backend/reference/vector.hpp"

namespace cnocl::reference {

/// 16 bytes in a vector register. A sum is taken half by half, with no carry between them.
using Block = Vector<std::uint64_t, 16>;

/// A block as four words.
using Words = Vector<std::uint32_t, 16>;

/// A block in two ordinary registers, where addresses and products are made.
struct Halves {
    std::uint64_t lo;
    std::uint64_t hi;
};

[[nodiscard]] inline Halves halves_of(Block x) {
    return {x[0], x[1]};
}

[[nodiscard]] inline Block block_of(Halves x) {
    return Block{x.lo, x.hi};
}

[[nodiscard]] constexpr Halves operator^(Halves x, Halves y) {
    return {x.lo ^ y.lo, x.hi ^ y.hi};
}

[[nodiscard]] constexpr Halves operator+(Halves x, Halves y) {
    return {x.lo + y.lo, x.hi + y.hi};
}

}  // namespace cnocl::reference
