#pragma once

#include <bit>
#include <cfenv>
#include <cfloat>
#include <cstdint>
#include <limits>

#ifdef __MINGW64__
#include <xmmintrin.h>
#endif

/// The floating-point pieces that cn/ccx and cn/gpu share.
namespace cnocl::reference {

static_assert(std::numeric_limits<float>::is_iec559 && FLT_EVAL_METHOD == 0, "each operation must round to binary32");

inline constexpr float big = 536870880.0F;
static_assert(std::bit_cast<std::uint32_t>(big) == 0x4DFFFFFF);

[[nodiscard]] inline float bits(std::uint32_t keep, std::uint32_t set, float x) {
    return std::bit_cast<float>((std::bit_cast<std::uint32_t>(x) & keep) | set);
}

/// Keeps the sign and the fraction; the magnitude is in [2, 4).
[[nodiscard]] inline float wrap(float x) {
    return bits(0x807FFFFF, 0x40000000, x);
}

/// Both conversions take the word as signed.
[[nodiscard]] inline float to_float(std::uint32_t word) {
    return static_cast<float>(static_cast<std::int32_t>(word));
}

[[nodiscard]] inline std::uint32_t to_word(float x) {
    return static_cast<std::uint32_t>(static_cast<std::int32_t>(x));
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
