#include "backend/reference/aes.hpp"

#include <bit>

namespace cnocl::reference {
namespace {

constexpr std::array<std::uint8_t, 256> s_table = [] {
    std::array<std::uint8_t, 256> table{0x63};
    // The powers of 3 are all the nonzero bytes, and those of 0xF6 are their inverses.
    for (std::uint8_t x = 1, v = 1, n = 0; n < 255; ++n, x = gf_multiply(x, 3), v = gf_multiply(v, 0xF6)) {
        table[x] = v ^ std::rotl(v, 1) ^ std::rotl(v, 2) ^ std::rotl(v, 3) ^ std::rotl(v, 4) ^ 0x63;
    }
    return table;
}();

/// T, turned left by 0, 8, 16 and 24 bits.
constexpr auto t_tables = [] {
    std::array<std::array<std::uint32_t, 256>, 4> tables{};
    for (unsigned x = 0; x < 256; ++x) {
        const std::uint8_t s = s_table[x];
        const auto t = std::bit_cast<std::uint32_t>(std::array{gf_multiply(s, 2), s, s, gf_multiply(s, 3)});
        for (unsigned row = 0; row < 4; ++row) tables[row][x] = std::rotl(t, static_cast<int>(8 * row));
    }
    return tables;
}();

static_assert(s_table[0] == 0x63 && s_table[1] == 0x7C && s_table[2] == 0x77 && s_table[3] == 0x7B);
static_assert(t_tables[0][0] == 0xA56363C6);

inline std::uint32_t column(const Words& x, unsigned j) {
    return t_tables[0][x[j] & 255] ^ t_tables[1][x[(j + 1) % 4] >> 8 & 255] ^ t_tables[2][x[(j + 2) % 4] >> 16 & 255] ^
           t_tables[3][x[(j + 3) % 4] >> 24];
}

std::uint32_t sub(std::uint32_t word) {
    auto bytes = std::bit_cast<std::array<std::uint8_t, 4>>(word);
    for (std::uint8_t& byte : bytes) byte = s_table[byte];
    return std::bit_cast<std::uint32_t>(bytes);
}

}  // namespace

std::uint8_t sbox(std::uint8_t x) {
    return s_table[x];
}

Block aes_round(Block x, Block key) {
    const Words w = words_of(x);
    return block_of({column(w, 0), column(w, 1), column(w, 2), column(w, 3)}) ^ key;
}

Block tube_round(Block x, Block key) {
    Words z = words_of({~x.lo, ~x.hi});
    Words out = words_of(key);
    for (unsigned j = 0; j < 4; ++j) {
        out[j] ^= column(z, j);
        z[j] ^= out[j];
    }
    return block_of(out);
}

RoundKeys round_keys(std::span<const std::uint8_t, 32> key) {
    std::array<std::uint32_t, 40> w{};
    for (std::size_t i = 0; i < 8; ++i) w[i] = load<std::uint32_t>(&key[4 * i]);
    for (std::size_t i = 8; i < w.size(); ++i) {
        std::uint32_t t = w[i - 1];
        if (i % 8 == 0) t = sub(std::rotr(t, 8)) ^ 1U << (i / 8 - 1);
        if (i % 8 == 4) t = sub(t);
        w[i] = w[i - 8] ^ t;
    }
    return std::bit_cast<RoundKeys>(w);
}

void stir(Text& text, const RoundKeys& keys) {
    for (const Block key : keys) {
        for (Block& x : text) x = aes_round(x, key);
    }
}

void mix(Text& text) {
    const Text old = text;
    for (std::size_t j = 0; j < text.size(); ++j) text[j] ^= old[(j + 1) % text.size()];
}

}  // namespace cnocl::reference
