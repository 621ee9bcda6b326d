// Which lane reads which under DPP and ds_swizzle.

#include "backend/core/knob_values.hpp"
#include "tests/amd/interpreter/instruction.hpp"

namespace cnocl::test::amd {
namespace {

constexpr int row_lanes = 16;

LanePattern each_lane(const std::function<int(int)>& source_of) {
    LanePattern pattern{};
    for (unsigned lane = 0; lane < most_lanes; ++lane) pattern[lane] = source_of(static_cast<int>(lane));
    return pattern;
}

/// DPP works within rows of 16 lanes, and finds nothing beyond a row's ends.
LanePattern each_row(const std::function<int(int)>& source_of) {
    return each_lane([&](int lane) {
        const int source = source_of(lane % row_lanes);
        return source < 0 || source >= row_lanes ? -1 : lane - lane % row_lanes + source;
    });
}

int small_number(std::string_view text) {
    return static_cast<int>(parse_number(text));
}

LanePattern each_quad(const std::vector<std::string_view>& sources) {
    return each_lane(
        [&](int lane) { return lane - lane % 4 + small_number(sources.at(static_cast<unsigned>(lane) % 4)); });
}

/// For each of the five low bits of a lane's number, from the top: clear it (0), set it (1), keep it (p) or invert it
/// (i).
int with_bits_changed(int lane, std::string_view rules) {
    for (unsigned i = 0; i < 5; ++i) {
        const int bit = 16 >> i;
        if (rules.at(i) == '0') lane &= ~bit;
        if (rules.at(i) == '1') lane |= bit;
        if (rules.at(i) == 'i') lane ^= bit;
    }
    return lane;
}

/// "swizzle(SWAP,4)".
std::optional<LanePattern> swizzle_pattern(std::string_view text) {
    const std::vector<std::string_view> words = split_words(text, "(,\")");
    const std::string_view kind = words.at(1);
    if (kind == "QUAD_PERM") return each_quad({words.begin() + 2, words.end()});
    if (kind == "BITMASK_PERM") return each_lane([&](int lane) { return with_bits_changed(lane, words.at(2)); });
    const int size = small_number(words.at(2));
    if (kind == "SWAP") return each_lane([&](int lane) { return lane ^ size; });
    if (kind == "REVERSE") return each_lane([&](int lane) { return lane ^ (size - 1); });
    if (kind == "BROADCAST") return each_lane([&](int lane) { return lane - lane % size + small_number(words.at(3)); });
    return std::nullopt;
}

}  // namespace

std::optional<LanePattern> lane_pattern(std::string_view key, std::string_view value) {
    if (value.starts_with("swizzle(")) return swizzle_pattern(value);
    if (key == "quad_perm") return each_quad(split_words(value, "[,]"));
    if (key == "row_shl") return each_row([&](int lane) { return lane + small_number(value); });
    if (key == "row_shr") return each_row([&](int lane) { return lane - small_number(value); });
    if (key == "row_ror")
        return each_row([&](int lane) { return (lane + row_lanes - small_number(value)) % row_lanes; });
    if (key == "row_share") return each_row([&](int) { return small_number(value); });
    if (key == "row_xmask") return each_row([&](int lane) { return lane ^ small_number(value); });
    if (key == "row_mirror") return each_row([](int lane) { return lane ^ 15; });
    if (key == "row_half_mirror") return each_row([](int lane) { return lane ^ 7; });
    if (key != "dpp8") return std::nullopt;
    const std::vector<std::string_view> sources = split_words(value, "[,]");
    return each_lane(
        [&](int lane) { return lane - lane % 8 + small_number(sources.at(static_cast<unsigned>(lane) % 8)); });
}

}  // namespace cnocl::test::amd
