#include "backend/reference/aes.hpp"

namespace cnocl::reference {
namespace {

std::uint32_t sub(std::uint32_t word) {
    auto bytes = std::bit_cast<std::array<std::uint8_t, 4>>(word);
    for (std::uint8_t& byte : bytes) byte = sbox[byte];
    return std::bit_cast<std::uint32_t>(bytes);
}

}  // namespace

constexpr std::array<std::array<std::uint32_t, 256>, 4> t_tables = [] {
    std::array<std::array<std::uint32_t, 256>, 4> tables{};
    for (unsigned x = 0; x < 256; ++x) {
        const std::uint8_t s = sbox[x];
        const auto t = std::bit_cast<std::uint32_t>(std::array{gf_multiply(s, 2), s, s, gf_multiply(s, 3)});
        for (unsigned row = 0; row < 4; ++row) tables[row][x] = std::rotl(t, static_cast<int>(8 * row));
    }
    return tables;
}();

static_assert(sbox[0] == 0x63 && sbox[1] == 0x7C && sbox[2] == 0x77 && sbox[3] == 0x7B);
static_assert(t_tables[0][0] == 0xA56363C6);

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

}  // namespace cnocl::reference
