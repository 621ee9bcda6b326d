#include "backend/reference/steps.hpp"

#include <algorithm>
#include <cmath>

#include "backend/reference/floats.hpp"

namespace cnocl::reference {
namespace {

constexpr std::int64_t largest_root = 3558067407;

/// The least n whose sqrt33 is r. It overflows past the largest root.
constexpr std::uint64_t first_with_root(std::uint64_t r) {
    const std::uint64_t half = r / 2;
    const std::uint64_t odd = r % 2;
    return (r << 32) + half * (half + odd) + odd;
}

static_assert(first_with_root(largest_root + 1) < first_with_root(largest_root));

}  // namespace

Block tweak_byte_11(Block y) {
    static constexpr std::array<std::uint64_t, 8> flip{0x10, 0x00, 0x30, 0x00, 0x10, 0x10, 0x30, 0x10};
    const std::uint64_t t = y.hi >> 24;
    return {y.lo, y.hi ^ flip[(t & 1) | (t >> 3 & 6)] << 24};
}

std::uint64_t packed_division(std::uint64_t dividend, std::uint32_t divisor) {
    return join(low32(dividend / divisor), low32(dividend % divisor));
}

std::uint32_t sqrt33(std::uint64_t n) {
    // In any rounding mode the estimate is within 1. Dropping a bit of n makes the conversion a signed one, which is
    // quicker.
    const double estimate = std::sqrt(0x1p66 + 8 * static_cast<double>(static_cast<std::int64_t>(n / 2))) - 0x1p33;
    const auto r = static_cast<std::uint32_t>(std::min(static_cast<std::int64_t>(estimate), largest_root));
    if (first_with_root(r) > n) return r - 1;
    if (r < largest_root && first_with_root(r + 1) <= n) return r + 1;
    return r;
}

std::uint64_t heavy_division(std::uint64_t n, std::uint32_t k) {
    const std::int64_t divisor = static_cast<std::int32_t>(k | 5);
    if (divisor == -1) return 0 - n;  // A signed division would trap on -2^63.
    return static_cast<std::uint64_t>(static_cast<std::int64_t>(n) / divisor);
}

Block float_step(Block x, Floats& f) {
    Words w = words_of(x);
    for (std::size_t j = 0; j < 4; ++j) {
        const float t = to_float(w[j]) + f[j];
        w[j] ^= to_word(wrap(f[j]) * big);
        f[j] += wrap((t * t) * t);
    }
    return block_of(w);
}

}  // namespace cnocl::reference
