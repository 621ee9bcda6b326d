#include <bit>

#include "backend/reference/aes.hpp"
#include "backend/reference/final_hashes.hpp"

namespace cnocl::reference {
namespace {

using Matrix = std::array<std::uint8_t, 64>;
using PerRow = std::array<unsigned, 8>;

enum class Permutation { p, q };

constexpr PerRow shift_p{0, 1, 2, 3, 4, 5, 6, 7};
constexpr PerRow shift_q{1, 3, 5, 7, 0, 2, 4, 6};
constexpr PerRow circulant{2, 2, 3, 4, 5, 3, 5, 7};

constexpr unsigned at(unsigned row, unsigned column) {
    return 8 * (column % 8) + row % 8;
}

Matrix exclusive_or(Matrix a, const Matrix& b) {
    for (std::size_t i = 0; i < a.size(); ++i) a[i] ^= b[i];
    return a;
}

void add_constants(Matrix& a, Permutation which, unsigned round) {
    if (which == Permutation::q) {
        for (std::uint8_t& byte : a) byte ^= 0xFF;
    }
    const unsigned row = which == Permutation::p ? 0 : 7;
    for (unsigned column = 0; column < 8; ++column)
        a[at(row, column)] ^= static_cast<std::uint8_t>(16 * column + round);
}

/// What each byte in row 0 of a column adds to the mixed column, whose row 0 is the lowest byte.
constexpr std::array<std::uint64_t, 256> mixed_bytes = [] {
    std::array<std::uint64_t, 256> table{};
    for (unsigned x = 0; x < 256; ++x) {
        for (unsigned k = 0; k < 8; ++k)
            table[x] |= std::uint64_t{gf_multiply(sbox[x], circulant[k])} << (8 - k) % 8 * 8;
    }
    return table;
}();

Matrix substitute_and_mix(const Matrix& a, const PerRow& shift) {
    std::array<std::uint64_t, 8> mixed{};
    for (unsigned row = 0; row < 8; ++row) {
        for (unsigned column = 0; column < 8; ++column) {
            mixed[column] ^= std::rotl(mixed_bytes[a[at(row, column + shift[row])]], static_cast<int>(8 * row));
        }
    }
    return std::bit_cast<Matrix>(mixed);
}

Matrix permute(Matrix a, Permutation which) {
    for (unsigned round = 0; round < 10; ++round) {
        add_constants(a, which, round);
        a = substitute_and_mix(a, which == Permutation::p ? shift_p : shift_q);
    }
    return a;
}

}  // namespace

Hash groestl256(ByteView message) {
    const std::size_t pieces = (message.size() + 8) / 64 + 1;
    const Bytes padded = padded_message(message, 64 * pieces, pieces);

    Matrix h{};
    h[62] = 0x01;
    for (std::size_t piece = 0; piece < pieces; ++piece) {
        const auto m = load<Matrix>(&padded[64 * piece]);
        h = exclusive_or(h, exclusive_or(permute(exclusive_or(h, m), Permutation::p), permute(m, Permutation::q)));
    }
    h = exclusive_or(h, permute(h, Permutation::p));
    return load<Hash>(&h[32]);
}

}  // namespace cnocl::reference
