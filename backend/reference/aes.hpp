#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>

#ifdef __x86_64__
#include <wmmintrin.h>
#endif

#include "backend/reference/block.hpp"

/// The pieces of AES that CryptoNight uses. `Cpu` is one of the Features of dispatch.hpp.
namespace cnocl::reference {

/// The product in GF(2^8) modulo 0x11B.
[[nodiscard]] constexpr std::uint8_t gf_multiply(unsigned x, unsigned y) {
    unsigned product = 0;
    for (; y != 0; y >>= 1) {
        if ((y & 1) != 0) product ^= x;
        x = (x << 1) ^ ((x >> 7) * 0x11B);
    }
    return static_cast<std::uint8_t>(product);
}

inline constexpr std::array<std::uint8_t, 256> sbox = [] {
    std::array<std::uint8_t, 256> table{0x63};
    // The powers of 3 are all the nonzero bytes, and those of 0xF6 are their inverses.
    for (std::uint8_t x = 1, v = 1, n = 0; n < 255; ++n, x = gf_multiply(x, 3), v = gf_multiply(v, 0xF6)) {
        table[x] = v ^ std::rotl(v, 1) ^ std::rotl(v, 2) ^ std::rotl(v, 3) ^ std::rotl(v, 4) ^ 0x63;
    }
    return table;
}();

/// T, turned left by 0, 8, 16 and 24 bits.
extern const std::array<std::array<std::uint32_t, 256>, 4> t_tables;

[[nodiscard]] inline std::uint32_t column(Words x, unsigned j) {
    return t_tables[0][x[j] & 255] ^ t_tables[1][x[(j + 1) % 4] >> 8 & 255] ^ t_tables[2][x[(j + 2) % 4] >> 16 & 255] ^
           t_tables[3][x[(j + 3) % 4] >> 24];
}

#ifdef __x86_64__
[[nodiscard, gnu::target("aes")]] inline Block aes_instruction(Block x, Block key) {
    return as<Block>(_mm_aesenc_si128(as<__m128i>(x), as<__m128i>(key)));
}
#endif

/// One full encryption round.
template <typename Cpu>
[[nodiscard]] Block aes_round(Block x, Block key) {
#ifdef __x86_64__
    if constexpr (Cpu::has_aes) return aes_instruction(x, key);
#endif
    const auto w = as<Words>(x);
    return as<Block>(Words{column(w, 0), column(w, 1), column(w, 2), column(w, 3)}) ^ key;
}

/// The round of cn-heavy/tube: it complements its input, and feeds each finished word back.
template <typename Cpu>
[[nodiscard]] Block tube_round(Block x, Block key) {
    Block z = ~x;
    Block out{};
#pragma GCC unroll 4
    for (unsigned j = 0; j < 4; ++j) {
        Words word_j{};
        word_j[j] = 0xFFFFFFFF;
        const Block finished = aes_round<Cpu>(z, key) & as<Block>(word_j);
        out |= finished;
        z ^= finished;
    }
    return out;
}

using RoundKeys = std::array<Block, 10>;

/// The first ten keys of the AES-256 schedule.
[[nodiscard]] RoundKeys round_keys(std::span<const std::uint8_t, 32> key);

/// The eight blocks that cn0 and cn2 work on.
using Text = std::array<Block, 8>;

/// Ten rounds on each block.
template <typename Cpu>
void stir(Text& text, const RoundKeys& keys) {
    for (const Block key : keys) {
#pragma GCC unroll 8
        for (Block& x : text) x = aes_round<Cpu>(x, key);
    }
}

/// XORs into each block the old value of the next.
inline void mix(Text& text) {
    const Block first = text.front();
#pragma GCC unroll 7
    for (std::size_t j = 0; j < 7; ++j) text[j] ^= text[j + 1];
    text.back() ^= first;
}

}  // namespace cnocl::reference
