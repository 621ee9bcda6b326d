#include <bit>

#include "backend/reference/final_hashes.hpp"

namespace cnocl::reference {
namespace {

using Eight = std::array<std::uint64_t, 8>;

constexpr Eight iv{0xCCD044A12FDB3E13, 0xE83590301A79A9EB, 0x55AEA0614F816E6F, 0x2A2767A4AE9B94DB,
                   0xEC06025E74DD7683, 0xE7A436CDC4746251, 0xC36FBAF9393AD185, 0x3EEDBA1833EDFC13};
constexpr std::array<std::size_t, 8> permutation{2, 1, 4, 7, 6, 5, 0, 3};
constexpr std::array<int, 32> turns{46, 36, 19, 37, 33, 27, 14, 42, 17, 49, 36, 39, 44, 9,  54, 56,
                                    39, 30, 34, 24, 13, 50, 10, 17, 25, 29, 39, 43, 8,  35, 56, 22};

constexpr std::uint64_t message_type = 48;
constexpr std::uint64_t output_type = 63;

Eight threefish(const Eight& key, std::uint64_t t0, std::uint64_t t1, Eight v) {
    const std::array t{t0, t1, t0 ^ t1};
    std::array<std::uint64_t, 9> k{};
    k[8] = 0x1BD11BDAA9FC1A22;
    for (std::size_t i = 0; i < 8; ++i) {
        k[i] = key[i];
        k[8] ^= key[i];
    }
    const auto inject = [&](std::size_t s) {
        for (std::size_t i = 0; i < 8; ++i) v[i] += k[(s + i) % 9];
        v[5] += t[s % 3];
        v[6] += t[(s + 1) % 3];
        v[7] += s;
    };
    for (std::size_t n = 0; n < 72; ++n) {
        if (n % 4 == 0) inject(n / 4);
        for (std::size_t j = 0; j < 4; ++j) {
            v[2 * j] += v[2 * j + 1];
            v[2 * j + 1] = std::rotl(v[2 * j + 1], turns[4 * (n % 8) + j]) ^ v[2 * j];
        }
        const Eight old = v;
        for (std::size_t i = 0; i < 8; ++i) v[i] = old[permutation[i]];
    }
    inject(18);
    return v;
}

void ubi(Eight& h, ByteView data, std::uint64_t type) {
    const std::size_t pieces = std::max<std::size_t>((data.size() + 63) / 64, 1);
    Bytes filled(64 * pieces);
    std::ranges::copy(data, filled.begin());
    for (std::size_t piece = 0; piece < pieces; ++piece) {
        const auto m = load<Eight>(&filled[64 * piece]);
        const std::uint64_t first = piece == 0 ? 1 : 0;
        const std::uint64_t last = piece + 1 == pieces ? 1 : 0;
        h = threefish(h, std::min(64 * (piece + 1), data.size()), type << 56 | first << 62 | last << 63, m);
        for (std::size_t i = 0; i < 8; ++i) h[i] ^= m[i];
    }
}

}  // namespace

Hash skein512_256(ByteView message) {
    Eight h = iv;
    ubi(h, message, message_type);
    ubi(h, std::array<std::uint8_t, 8>{}, output_type);
    return std::bit_cast<Hash>(std::array{h[0], h[1], h[2], h[3]});
}

}  // namespace cnocl::reference
