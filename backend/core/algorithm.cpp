#include "backend/core/algorithm.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <string>

#include "support/error.hpp"

namespace cnocl {
namespace {

constexpr std::uint32_t kib = 1024;
constexpr std::uint32_t mib = 1024 * kib;

// clang-format off
constexpr auto table = std::to_array<Algorithm>({
    // name           id          scratchpad iterations mask     base      quirks
    {"cn/0",          0x63150000, 2 * mib,   524288,   0x1FFFF0, Base::v0, {}},
    {"cn/1",          0x63150100, 2 * mib,   524288,   0x1FFFF0, Base::v1, {}},
    {"cn/2",          0x63150200, 2 * mib,   524288,   0x1FFFF0, Base::v2, {}},
    {"cn/r",          0x63150272, 2 * mib,   524288,   0x1FFFF0, Base::v2, {.program = true}},
    {"cn/fast",       0x63150166, 2 * mib,   262144,   0x1FFFF0, Base::v1, {}},
    {"cn/half",       0x63150268, 2 * mib,   262144,   0x1FFFF0, Base::v2, {}},
    {"cn/xao",        0x63150078, 2 * mib,   1048576,  0x1FFFF0, Base::v0, {}},
    {"cn/rto",        0x63150172, 2 * mib,   524288,   0x1FFFF0, Base::v1, {.xorlo = true}},
    {"cn/rwz",        0x63150277, 2 * mib,   393216,   0x1FFFF0, Base::v2, {.reverse = true}},
    {"cn/zls",        0x6315027A, 2 * mib,   393216,   0x1FFFF0, Base::v2, {}},
    {"cn/double",     0x63150264, 2 * mib,   1048576,  0x1FFFF0, Base::v2, {}},
    {"cn/ccx",        0x63150063, 2 * mib,   262144,   0x1FFFF0, Base::v0, {.float_step = true}},
    {"cn-lite/0",     0x63140000, 1 * mib,   262144,   0x0FFFF0, Base::v0, {}},
    {"cn-lite/1",     0x63140100, 1 * mib,   262144,   0x0FFFF0, Base::v1, {}},
    {"cn-heavy/0",    0x63160000, 4 * mib,   262144,   0x3FFFF0, Base::v0, {.heavy = true}},
    {"cn-heavy/tube", 0x63160172, 4 * mib,   262144,   0x3FFFF0, Base::v1, {.xorlo = true, .heavy = true, .tube = true}},
    {"cn-heavy/xhv",  0x63160068, 4 * mib,   262144,   0x3FFFF0, Base::v0, {.heavy = true, .invert = true}},
    {"cn-pico",       0x63120200, 256 * kib, 65536,    0x01FFF0, Base::v2, {}},
    {"cn-pico/tlo",   0x63120274, 256 * kib, 65536,    0x03FFF0, Base::v2, {}},
    {"cn/upx2",       0x63110200, 128 * kib, 16384,    0x01FFF0, Base::v2, {.reverse = true}},
    {"cn/gpu",        0x63150300, 2 * mib,   49152,    0x1FFFC0, Base::gpu, {}},
});
// clang-format on

/// From the top byte down, an id holds the family, log2 of the scratchpad, the base and a tag.
constexpr bool id_describes(const Algorithm& row) {
    return row.id >> 24 == 0x63 && 1U << (row.id >> 16 & 0xFF) == row.scratchpad_bytes &&
           (row.id >> 8 & 0xFF) == static_cast<std::uint32_t>(row.base);
}

constexpr bool mask_fits(const Algorithm& row) {
    const std::uint32_t access_bytes = row.base == Base::gpu ? 64 : 16;
    return std::has_single_bit(row.mask + access_bytes) && row.mask + access_bytes <= row.scratchpad_bytes;
}

constexpr bool quirks_suit_base(const Algorithm& row) {
    const Quirks& has = row.quirks;
    return (row.base == Base::v2 || !(has.program || has.reverse)) && (row.base == Base::v1 || !has.xorlo) &&
           (has.heavy || !(has.tube || has.invert));
}

constexpr bool id_is_unique(const Algorithm& row) {
    return std::ranges::count(table, row.id, &Algorithm::id) == 1;
}

static_assert(table.size() == 21);
static_assert(std::ranges::all_of(table, id_describes));
static_assert(std::ranges::all_of(table, id_is_unique));
static_assert(std::ranges::all_of(table, mask_fits));
static_assert(std::ranges::all_of(table, quirks_suit_base));

}  // namespace

Algorithm Algorithm::shrunken(std::uint32_t new_scratchpad_bytes, std::uint32_t new_iterations) const {
    if (!std::has_single_bit(new_scratchpad_bytes) || new_scratchpad_bytes < kib ||
        new_scratchpad_bytes > scratchpad_bytes) {
        throw Error{Status::bad_input, fmt::format("{} cannot shrink to {} bytes; use a power of two from {} to {}",
                                                   name, new_scratchpad_bytes, kib, scratchpad_bytes)};
    }
    Algorithm result = *this;
    result.scratchpad_bytes = new_scratchpad_bytes;
    result.iterations = new_iterations;
    result.mask &= reachable_bytes() / (scratchpad_bytes / new_scratchpad_bytes) - 1;
    return result;
}

std::span<const Algorithm> algorithms() {
    return table;
}

const Algorithm* find_algorithm(std::uint32_t id) {
    for (const Algorithm& row : table) {
        if (row.id == id) return &row;
    }
    return nullptr;
}

}  // namespace cnocl
