#pragma once

#include <cfenv>

#ifdef __MINGW64__
#include <xmmintrin.h>
#endif

namespace cnocl::reference {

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
