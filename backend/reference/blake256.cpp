#include <bit>

#include "backend/reference/final_hashes.hpp"

namespace cnocl::reference {
namespace {

using Chain = std::array<std::uint32_t, 8>;
using Sixteen = std::array<std::uint32_t, 16>;

constexpr Chain iv{0x6A09E667, 0xBB67AE85, 0x3C6EF372, 0xA54FF53A, 0x510E527F, 0x9B05688C, 0x1F83D9AB, 0x5BE0CD19};
constexpr Sixteen pi{0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344, 0xA4093822, 0x299F31D0, 0x082EFA98, 0xEC4E6C89,
                     0x452821E6, 0x38D01377, 0xBE5466CF, 0x34E90C6C, 0xC0AC29B7, 0xC97C50DD, 0x3F84D5B5, 0xB5470917};

// One hex digit per index, the first leftmost.
constexpr std::array<unsigned, 8> quads{0x048C, 0x159D, 0x26AE, 0x37BF, 0x05AF, 0x16BC, 0x278D, 0x349E};
constexpr std::array<std::uint64_t, 10> sigma{
    0x0123456789ABCDEF, 0xEA489FD61C02B753, 0xB8C052FDAE367194, 0x7931DCBE265A40F8, 0x905724AFE1BC683D,
    0x2C6A0B834D75FE19, 0xC51FED4A0763928B, 0xDB7EC13950F4862A, 0x6FE9B308C2D714A5, 0xA2847615FB9E3CD0};

void half_step(Sixteen& v, unsigned quad, std::uint32_t input, int first_turn, int second_turn) {
    std::uint32_t& a = v[quad >> 12];
    std::uint32_t& b = v[quad >> 8 & 15];
    std::uint32_t& c = v[quad >> 4 & 15];
    std::uint32_t& d = v[quad & 15];
    a += b + input;
    d = std::rotr(d ^ a, first_turn);
    c += d;
    b = std::rotr(b ^ c, second_turn);
}

void compress(Chain& h, Sixteen m, std::uint64_t counter) {
    for (std::uint32_t& word : m) word = __builtin_bswap32(word);
    Sixteen v{};
    for (std::size_t i = 0; i < 8; ++i) {
        v[i] = h[i];
        v[i + 8] = pi[i];
    }
    v[12] ^= low32(counter);
    v[13] ^= low32(counter);
    v[14] ^= high32(counter);
    v[15] ^= high32(counter);
    for (std::size_t n = 0; n < 14; ++n) {
        for (std::size_t i = 0; i < 8; ++i) {
            const std::size_t x = sigma[n % 10] >> (60 - 8 * i) & 15;
            const std::size_t y = sigma[n % 10] >> (56 - 8 * i) & 15;
            half_step(v, quads[i], m[x] ^ pi[y], 16, 12);
            half_step(v, quads[i], m[y] ^ pi[x], 8, 7);
        }
    }
    for (std::size_t i = 0; i < 8; ++i) h[i] ^= v[i] ^ v[i + 8];
}

}  // namespace

Hash blake256(ByteView message) {
    const std::size_t length = message.size();
    Bytes padded = padded_message(message, ((length + 8) / 64 + 1) * 64, 8 * length);
    padded[padded.size() - 9] |= 0x01;

    Chain h = iv;
    for (std::size_t at = 0; at < padded.size(); at += 64) {
        compress(h, load<Sixteen>(&padded[at]), at < length ? 8 * std::min(at + 64, length) : 0);
    }
    for (std::uint32_t& word : h) word = __builtin_bswap32(word);
    return std::bit_cast<Hash>(h);
}

}  // namespace cnocl::reference
