#include <bit>
#include <utility>

#include "backend/reference/final_hashes.hpp"

namespace cnocl::reference {
namespace {

constexpr unsigned rounds = 42;

using Nibbles = std::array<unsigned, 64>;

/// The strings x0 to x7, each as two 64-bit halves. Only the move between rounds crosses halves.
using Strings = std::array<std::array<std::uint64_t, 2>, 8>;

constexpr unsigned turn_right(unsigned x, unsigned by, unsigned width) {
    return (x >> by | x << (width - by)) % (1U << width);
}

constexpr unsigned doubled(unsigned nibble) {
    return (nibble << 1) ^ ((nibble >> 3) * 0x13);
}

Nibbles first_constant() {
    constexpr std::array<std::uint64_t, 4> c0{0x6A09E667F3BCC908, 0xB2FB1366EA957D3E, 0x3ADEC17512775099,
                                              0xDA2F590B0667322A};
    Nibbles a{};
    for (unsigned i = 0; i < a.size(); ++i) a[i] = c0[i / 16] >> (60 - 4 * (i % 16)) & 15;
    return a;
}

Nibbles next_constant(const Nibbles& a) {
    constexpr std::array<unsigned, 16> s0{9, 0, 4, 11, 13, 12, 3, 15, 1, 10, 2, 6, 7, 5, 8, 14};
    Nibbles next{};
    for (unsigned j = 0; j < 32; ++j) {
        unsigned x = s0[a[j << 1]];
        unsigned y = s0[a[j << 1 | 1]];
        y ^= doubled(x);
        x ^= doubled(y);
        next[turn_right(j, 1, 5) << 1] = x;
        next[turn_right(j ^ 1, 1, 5) << 1 | 1] = y;
    }
    return next;
}

/// K(n, e). Bit 0 is the most significant of the first byte or nibble.
Halves sliced(const Nibbles& constant, unsigned n, unsigned e) {
    std::array<std::uint8_t, 16> k{};
    for (unsigned i = 0; i < 128; ++i) {
        const unsigned from = 2 * turn_right(i, n % 7, 7) + e;
        k[i / 8] |= static_cast<std::uint8_t>((constant[from / 4] >> (3 - from % 4) & 1) << (7 - i % 8));
    }
    return std::bit_cast<Halves>(k);
}

void box(std::uint64_t& a, std::uint64_t& b, std::uint64_t& c, std::uint64_t& d, std::uint64_t k) {
    d = ~d;
    a ^= k & ~c;
    const std::uint64_t t = k ^ (a & b);
    a ^= c & d;
    d ^= c & ~b;
    b ^= a & c;
    c ^= a & ~d;
    a ^= b | d;
    d ^= b & c;
    b ^= a & t;
    c ^= t;
}

void boxes_and_mixing(Strings& x, std::size_t h, std::uint64_t even_key, std::uint64_t odd_key) {
    box(x[0][h], x[2][h], x[4][h], x[6][h], even_key);
    box(x[1][h], x[3][h], x[5][h], x[7][h], odd_key);
    x[1][h] ^= x[2][h];
    x[3][h] ^= x[4][h];
    x[5][h] ^= x[6][h] ^ x[0][h];
    x[7][h] ^= x[0][h];
    x[0][h] ^= x[3][h];
    x[2][h] ^= x[5][h];
    x[4][h] ^= x[7][h] ^ x[1][h];
    x[6][h] ^= x[1][h];
}

/// Swaps neighbouring groups of `width` bits.
void swap_groups(std::array<std::uint64_t, 2>& string, unsigned width) {
    if (width == 64) {
        std::swap(string[0], string[1]);
        return;
    }
    const std::uint64_t lower = ~std::uint64_t{0} / ((std::uint64_t{1} << width) + 1);
    for (std::uint64_t& half : string) half = (half & lower) << width | (half >> width & lower);
}

void compress(Strings& x, const std::array<std::uint64_t, 8>& m) {
    const std::array<Halves, 84>& k = jh_constants();
    for (std::size_t i = 0; i < 8; ++i) x[i / 2][i % 2] ^= m[i];
    for (std::size_t n = 0; n < rounds; ++n) {
        boxes_and_mixing(x, 0, k[2 * n].lo, k[2 * n + 1].lo);
        boxes_and_mixing(x, 1, k[2 * n].hi, k[2 * n + 1].hi);
        for (std::size_t i = 1; i < 8; i += 2) swap_groups(x[i], 1U << (n % 7));
    }
    for (std::size_t i = 0; i < 8; ++i) x[4 + i / 2][i % 2] ^= m[i];
}

}  // namespace

const std::array<Halves, 84>& jh_constants() {
    static const std::array<Halves, 84> constants = [] {
        std::array<Halves, 84> k{};
        Nibbles constant = first_constant();
        for (unsigned n = 0; n < rounds; ++n, constant = next_constant(constant)) {
            for (unsigned e = 0; e < 2; ++e) k[2 * n + e] = sliced(constant, n, e);
        }
        return k;
    }();
    return constants;
}

Hash jh256(ByteView message) {
    const Bytes padded = padded_message(message, ((message.size() + 63) / 64 + 1) * 64, 8 * message.size());
    Strings x{};
    x[0][0] = 0x01;
    compress(x, {});
    for (std::size_t at = 0; at < padded.size(); at += 64) compress(x, load<std::array<std::uint64_t, 8>>(&padded[at]));
    return std::bit_cast<Hash>(std::array{x[6], x[7]});
}

}  // namespace cnocl::reference
