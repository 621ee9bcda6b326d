#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "tests/amd/interpreter/instruction.hpp"

/// What scalar and vector instructions share.
namespace cnocl::test::amd {

[[nodiscard]] inline std::int32_t as_signed(Wide x) {
    return static_cast<std::int32_t>(x);
}

[[nodiscard]] inline float as_float(Wide x) {
    return std::bit_cast<float>(static_cast<Word>(x));
}

[[nodiscard]] inline Word as_word(float x) {
    return std::bit_cast<Word>(x);
}

[[nodiscard]] inline Word flush_denormal(Word x) {
    return (x & 0x7F800000U) == 0 ? x & 0x80000000U : x;
}

/// Toward zero. What is out of range gives the nearest end, and NaN gives 0.
template <typename Integer>
[[nodiscard]] Word saturate(float x) {
    using Limits = std::numeric_limits<Integer>;
    return std::isnan(x) ? 0
                         : static_cast<Word>(static_cast<Integer>(std::clamp<double>(x, Limits::min(), Limits::max())));
}

[[nodiscard]] inline Word reverse_bits(Wide x) {
    Word result = 0;
    for (unsigned bit = 0; bit < 32; ++bit) result |= static_cast<Word>(x >> bit & 1U) << (31 - bit);
    return result;
}

[[nodiscard]] inline Wide low_bits(Wide x, Wide count) {
    return count >= 64 ? x : x & ((Wide{1} << count) - 1);
}

[[nodiscard]] inline std::int64_t signed_low_bits(Wide x, Wide count) {
    return count == 0 ? 0 : static_cast<std::int64_t>(x << (64 - count)) >> (64 - count);
}

[[nodiscard]] inline Wide sign_extended(Wide x, Wide count) {
    return static_cast<Wide>(signed_low_bits(x, count));
}

}  // namespace cnocl::test::amd
