#pragma once

#include <bit>
#include <cfloat>
#include <cstdint>
#include <limits>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "backend/reference/block.hpp"

/// The floating-point pieces that cn/ccx and cn/gpu share.
namespace cnocl::reference {

static_assert(std::numeric_limits<float>::is_iec559 && FLT_EVAL_METHOD == 0, "each operation must round to binary32");

inline constexpr float big = 536870880.0F;
static_assert(std::bit_cast<std::uint32_t>(big) == 0x4DFFFFFF);

/// One float for each word of a block. The functions below take such vectors of any size, as `F`.
using Floats = Vector<float, 16>;

template <typename F>
using WordsFor = Vector<std::uint32_t, sizeof(F)>;

/// Alters the bit pattern of each element.
template <typename F>
[[gnu::always_inline]] inline void and_or(F& x, std::uint32_t keep, std::uint32_t set) {
    x = as<F>((as<WordsFor<F>>(x) & keep) | set);
}

#ifdef __x86_64__
/// GCC would choose the integer OR, whose result reaches the next sum a cycle later.
[[gnu::target("avx")]] inline void and_or(Vector<float, 32>& x, std::uint32_t keep, std::uint32_t set) {
    x = _mm256_or_ps(_mm256_and_ps(x, _mm256_set1_ps(as<float>(keep))), _mm256_set1_ps(as<float>(set)));
}

/// One instruction does both. Its last argument is the formula's truth table.
[[gnu::target("avx512f")]] inline void and_or(Vector<float, 64>& x, std::uint32_t keep, std::uint32_t set) {
    x = _mm512_castsi512_ps(_mm512_ternarylogic_epi32(_mm512_castps_si512(x), _mm512_set1_epi32(as<int>(keep)),
                                                      _mm512_set1_epi32(as<int>(set)), (0xF0 & 0xCC) | 0xAA));
}
#endif

template <typename F>
[[nodiscard, gnu::always_inline]] inline F bits(std::uint32_t keep, std::uint32_t set, F x) {
    and_or(x, keep, set);
    return x;
}

/// Keeps the sign and the fraction; the magnitude is in [2, 4).
template <typename F>
[[nodiscard, gnu::always_inline]] inline F wrap(F x) {
    return bits(0x807FFFFF, 0x40000000, x);
}

/// Both conversions take the words as signed.
[[nodiscard]] inline Floats to_floats(Words x) {
    return __builtin_convertvector(as<Vector<std::int32_t, 16>>(x), Floats);
}

template <typename F>
[[nodiscard, gnu::always_inline]] inline WordsFor<F> to_words(F x) {
    using Signed = Vector<std::int32_t, sizeof(F)>;
    return as<WordsFor<F>>(__builtin_convertvector(x, Signed));
}

}  // namespace cnocl::reference
