// The floating-point pieces of cn/ccx and cn/gpu. One wrong last bit gives another hash.

#include "prelude.cl"

#define FLOAT_BIG 536870880.0f

// The float whose pattern is (x AND keep) OR set.
STEP float with_bits(float x, uint keep, uint set) {
#if HAS_PTX
    // One three-input instruction; the compiler would spend two, which costs cn/gpu a sixth of its speed.
    uint bits;
    __asm__("lop3.b32 %0, %1, %2, %3, 0xEA;" : "=r"(bits) : "r"(as_uint(x)), "r"(keep), "r"(set));
    return as_float(bits);
#else
    return as_float((as_uint(x) & keep) | set);
#endif
}

STEP float4 with_bits4(float4 x, uint keep, uint set) {
    if (!HAS_PTX) return as_float4((as_uint4(x) & keep) | set);
    return (float4)(with_bits(x.s0, keep, set), with_bits(x.s1, keep, set), with_bits(x.s2, keep, set),
                    with_bits(x.s3, keep, set));
}

// Keeps sign and fraction; the magnitude becomes 2 to 4.
STEP float4 wrap(float4 x) {
    return with_bits4(x, 0x807FFFFF, 0x40000000);
}

// The correctly rounded quotient, from the significands as integers. Such a quotient is never half way between two
// floats. The divisor is normal; cn/gpu's quotients are normal or zero.
STEP float divide_as_integers(float dividend, float divisor) {
    const uint top = as_uint(dividend);
    const uint bottom = as_uint(divisor);
    const uint top_digits = (top & 0x7FFFFF) | 0x800000;
    const uint bottom_digits = (bottom & 0x7FFFFF) | 0x800000;
    const int smaller = top_digits < bottom_digits;
    const int exponent = (int)(top >> 23 & 255) - (int)(bottom >> 23 & 255) + 127 - smaller;
    const uint digits = (uint)(((ulong)top_digits << (24 + smaller)) / bottom_digits + 1) / 2;
    const uint magnitude = dividend == 0.0f || exponent < 1 ? 0 : ((uint)(exponent - 1) << 23) + digits;
    return as_float(((top ^ bottom) & 0x80000000) | magnitude);
}

// For a divisor of 2 to 2^126 and a quotient that is normal or zero, as cn/gpu's are.
STEP float divide_exactly(float dividend, float divisor) {
#if HAS_SHORT_DIVISION
    // The assembler's own sequence for a correctly rounded division, less its detour for operands outside that range.
    float inverse;
    __asm__("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(divisor));
    inverse = fma(inverse, fma(-divisor, inverse, 1.0f), inverse);
    const float estimate = dividend * inverse;
    return fma(inverse, fma(-divisor, estimate, dividend), estimate);
#else
    return HAS_EXACT_DIVISION ? dividend / divisor : divide_as_integers(dividend, divisor);
#endif
}
