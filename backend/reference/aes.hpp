#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "backend/reference/block.hpp"

/// The pieces of AES that CryptoNight uses.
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

[[nodiscard]] std::uint8_t sbox(std::uint8_t x);

/// One full encryption round, as the x86 instruction AESENC.
[[nodiscard]] Block aes_round(Block x, Block key);

/// The round of cn-heavy/tube: it complements its input, and feeds each finished word back.
[[nodiscard]] Block tube_round(Block x, Block key);

using RoundKeys = std::array<Block, 10>;

/// The first ten keys of the AES-256 schedule.
[[nodiscard]] RoundKeys round_keys(std::span<const std::uint8_t, 32> key);

/// The eight blocks that cn0 and cn2 work on.
using Text = std::array<Block, 8>;

/// Ten rounds on each block.
void stir(Text& text, const RoundKeys& keys);

/// XORs into each block the old value of the next.
void mix(Text& text);

}  // namespace cnocl::reference
