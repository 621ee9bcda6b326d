#include "backend/reference/keccak.hpp"

#include <bit>

#include "backend/core/words.hpp"

namespace cnocl::reference {
namespace {

constexpr std::size_t rate = 136;

constexpr std::array<int, 25> rho{0,  1,  62, 28, 27, 36, 44, 6,  55, 20, 3,  10, 43,
                                  25, 39, 41, 45, 15, 21, 8,  18, 2,  61, 56, 14};

constexpr std::array<std::uint64_t, 24> round_constants{
    0x0000000000000001, 0x0000000000008082, 0x800000000000808A, 0x8000000080008000, 0x000000000000808B,
    0x0000000080000001, 0x8000000080008081, 0x8000000000008009, 0x000000000000008A, 0x0000000000000088,
    0x0000000080008009, 0x000000008000000A, 0x000000008000808B, 0x800000000000008B, 0x8000000000008089,
    0x8000000000008003, 0x8000000000008002, 0x8000000000000080, 0x000000000000800A, 0x800000008000000A,
    0x8000000080008081, 0x8000000000008080, 0x0000000080000001, 0x8000000080008008};

constexpr std::size_t at(std::size_t x, std::size_t y) {
    return x % 5 + 5 * (y % 5);
}

}  // namespace

void keccak_f(Lanes& a) {
    for (const std::uint64_t constant : round_constants) {
        std::array<std::uint64_t, 5> c{};
        for (std::size_t x = 0; x < 5; ++x) c[x] = a[at(x, 0)] ^ a[at(x, 1)] ^ a[at(x, 2)] ^ a[at(x, 3)] ^ a[at(x, 4)];
        Lanes b{};
        for (std::size_t x = 0; x < 5; ++x) {
            const std::uint64_t d = c[(x + 4) % 5] ^ std::rotl(c[(x + 1) % 5], 1);
            for (std::size_t y = 0; y < 5; ++y) b[at(y, 2 * x + 3 * y)] = std::rotl(a[at(x, y)] ^ d, rho[at(x, y)]);
        }
        for (std::size_t x = 0; x < 5; ++x) {
            for (std::size_t y = 0; y < 5; ++y) a[at(x, y)] = b[at(x, y)] ^ (~b[at(x + 1, y)] & b[at(x + 2, y)]);
        }
        a[0] ^= constant;
    }
}

State absorb(ByteView message) {
    Bytes padded(message.begin(), message.end());
    padded.resize((message.size() / rate + 1) * rate);
    padded[message.size()] = 0x01;
    padded.back() |= 0x80;

    Lanes h{};
    for (std::size_t piece = 0; piece < padded.size(); piece += rate) {
        for (std::size_t i = 0; i < rate / 8; ++i) h[i] ^= load<std::uint64_t>(&padded[piece + 8 * i]);
        keccak_f(h);
    }
    return std::bit_cast<State>(h);
}

}  // namespace cnocl::reference
