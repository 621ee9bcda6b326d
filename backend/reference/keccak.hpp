#pragma once

#include <array>
#include <cstdint>

#include "backend/core/job.hpp"

namespace cnocl::reference {

/// The state as H0 to H24. std::bit_cast turns it into a State and back.
using Lanes = std::array<std::uint64_t, 25>;

inline constexpr std::array<int, 25> keccak_rho{0,  1,  62, 28, 27, 36, 44, 6,  55, 20, 3,  10, 43,
                                                25, 39, 41, 45, 15, 21, 8,  18, 2,  61, 56, 14};

inline constexpr std::array<std::uint64_t, 24> keccak_round_constants{
    0x0000000000000001, 0x0000000000008082, 0x800000000000808A, 0x8000000080008000, 0x000000000000808B,
    0x0000000080000001, 0x8000000080008081, 0x8000000000008009, 0x000000000000008A, 0x0000000000000088,
    0x0000000080008009, 0x000000008000000A, 0x000000008000808B, 0x800000000000008B, 0x8000000000008089,
    0x8000000000008003, 0x8000000000008002, 0x8000000000000080, 0x000000000000800A, 0x800000008000000A,
    0x8000000080008081, 0x8000000000008080, 0x0000000080000001, 0x8000000080008008};

template <typename Lane>
[[nodiscard, gnu::always_inline]] inline Lane rol(Lane x, int bits) {
    return x << bits | x >> (64 - bits) % 64;
}

/// The bare permutation Keccak-f[1600]. With vectors for lanes, it permutes as many states as they have elements.
template <typename Lane>
[[gnu::always_inline]] inline void keccak_f(std::array<Lane, 25>& a) {
    constexpr auto at = [](std::size_t x, std::size_t y) { return x % 5 + 5 * (y % 5); };
    for (const std::uint64_t constant : keccak_round_constants) {
        std::array<Lane, 5> c{};
        std::array<Lane, 25> b{};
#pragma GCC unroll 25
        for (std::size_t i = 0; i < 25; ++i) c[i % 5] ^= a[i];
#pragma GCC unroll 25
        for (std::size_t i = 0; i < 25; ++i) {
            const std::size_t x = i % 5;
            const std::size_t y = i / 5;
            b[at(y, 2 * x + 3 * y)] = rol(a[i] ^ (c[(x + 4) % 5] ^ rol(c[(x + 1) % 5], 1)), keccak_rho[i]);
        }
#pragma GCC unroll 25
        for (std::size_t i = 0; i < 25; ++i) a[i] = b[i] ^ (~b[at(i + 1, i / 5)] & b[at(i + 2, i / 5)]);
        a[0] ^= constant;
    }
}

/// All 200 bytes of the sponge after the message, with the original Keccak padding (not SHA-3's).
[[nodiscard]] State absorb(ByteView message);

}  // namespace cnocl::reference
