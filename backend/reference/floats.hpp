#pragma once

#include <bit>
#include <cfenv>
#include <cfloat>
#include <cstdint>
#include <limits>

#ifdef __MINGW64__
#include <xmmintrin.h>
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

template <typename F>
[[nodiscard, gnu::always_inline]] inline F bits(std::uint32_t keep, std::uint32_t set, F x) {
    return as<F>((as<WordsFor<F>>(x) & keep) | set);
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

[[nodiscard]] inline Words to_words(Floats x) {
    return as<Words>(__builtin_convertvector(x, Vector<std::int32_t, 16>));
}

/// Rounds to nearest while it lives. Miners leave their threads rounding down. The whole environment is saved because
/// on x86 fegetround() does not see a mode that was set in the SSE unit alone.
class NearestRounding {
public:
    NearestRounding() noexcept {
        std::fegetenv(&callers_);
        std::fesetenv(FE_DFL_ENV);
    }
    ~NearestRounding() { std::fesetenv(&callers_); }
    NearestRounding(const NearestRounding&) = delete;
    NearestRounding& operator=(const NearestRounding&) = delete;

private:
    std::fenv_t callers_{};
#ifdef __MINGW64__
    /// MinGW's fesetenv() leaves out the SSE unit, which does all the arithmetic.
    struct SseDefaults {
        unsigned callers = _mm_getcsr();
        SseDefaults() noexcept { _mm_setcsr(_MM_MASK_MASK | _MM_ROUND_NEAREST); }
        ~SseDefaults() { _mm_setcsr(callers); }
    } sse_;
#endif
};

}  // namespace cnocl::reference
