#include "tests/support/sha256.hpp"

#include <fmt/core.h>

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

#include "backend/reference/final_hashes.hpp"

namespace cnocl::test {
namespace {

using Word = std::uint32_t;

/// The first 32 fraction bits of a root of each of the first primes, which is how the standard defines its constants.
template <std::size_t count>
std::array<Word, count> root_fractions(double exponent) {
    std::array<Word, count> words{};
    unsigned n = 2;
    for (std::size_t found = 0; found < count; ++n) {
        unsigned factor = 2;
        while (n % factor != 0) ++factor;
        if (factor == n) words[found++] = low32(static_cast<std::uint64_t>(std::pow(n, exponent) * 0x1p32));
    }
    return words;
}

void compress(std::array<Word, 8>& chain, const std::uint8_t* piece) {
    static const std::array<Word, 64> k = root_fractions<64>(1.0 / 3);
    std::array<Word, 64> w{};
    for (std::size_t i = 0; i < 16; ++i) w[i] = __builtin_bswap32(load<Word>(piece + 4 * i));
    for (std::size_t i = 16; i < 64; ++i) {
        const Word x = w[i - 15];
        const Word y = w[i - 2];
        w[i] = w[i - 16] + (std::rotr(x, 7) ^ std::rotr(x, 18) ^ x >> 3) + w[i - 7] +
               (std::rotr(y, 17) ^ std::rotr(y, 19) ^ y >> 10);
    }
    auto [a, b, c, d, e, f, g, h] = chain;
    for (std::size_t i = 0; i < 64; ++i) {
        const Word t1 =
            h + (std::rotr(e, 6) ^ std::rotr(e, 11) ^ std::rotr(e, 25)) + ((e & f) ^ (~e & g)) + k[i] + w[i];
        const Word t2 = (std::rotr(a, 2) ^ std::rotr(a, 13) ^ std::rotr(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
        h = g;
        g = f;
        f = e;
        e = d + t1;
        d = c;
        c = b;
        b = a;
        a = t1 + t2;
    }
    const std::array result{a, b, c, d, e, f, g, h};
    for (std::size_t i = 0; i < 8; ++i) chain[i] += result[i];
}

}  // namespace

std::string sha256_hex(ByteView message) {
    const Bytes padded = reference::padded_message(message, ((message.size() + 8) / 64 + 1) * 64, 8 * message.size());
    std::array<Word, 8> chain = root_fractions<8>(0.5);
    for (std::size_t at = 0; at < padded.size(); at += 64) compress(chain, &padded[at]);
    std::string hex;
    for (const Word word : chain) hex += fmt::format("{:08x}", word);
    return hex;
}

}  // namespace cnocl::test
