// The floating-point pieces of cn/ccx and cn/gpu. One wrong last bit gives another hash.

#include "arch/arch.cl"
#include "estimates.cl"

#define FLOAT_BIG 536870880.0f

// The floats whose bit patterns are (x AND keep) OR set.
STEP float4 with_bits(float4 x, uint keep, uint set) {
    const uint4 bits = as_uint4(x);
    return as_float4((uint4)(and_or(bits.s0, keep, set), and_or(bits.s1, keep, set), and_or(bits.s2, keep, set),
                             and_or(bits.s3, keep, set)));
}

// Keeps sign and fraction; the magnitude becomes 2 to 4.
STEP float4 wrap(float4 x) {
    return with_bits(x, 0x807FFFFF, 0x40000000);
}

// For values that fit an int. Some drivers' convert_int4 spends instructions on those that do not.
STEP uint4 to_words(float4 x) {
    return as_uint4((int4)((int)x.s0, (int)x.s1, (int)x.s2, (int)x.s3));
}

// The correctly rounded quotient, with no fma and no exact division. Each float operation here errs by at most
// u = 2^-24 of its result, and the reciprocal by at most 6 u.
STEP float divide_by_estimates(float dividend, float divisor) {
    // With the significands as integers, the quotient's is 2^23 top / bottom, rounded. It is never half way.
    const uint digits = and_or(as_uint(dividend), 0x7FFFFF, 0x800000);
    const uint bottom = (as_uint(divisor) & 0x7FFFFF) | 0x800000;  // In this form, mul24 sees that it fits.
    const bool doubled = digits < bottom;
    const uint top = doubled ? 2 * digits : digits;

    // The errors add up to 8 u and the factor takes off 16 u, so `most` is too small by less than 26. The remainder is
    // then below 2^29, and its low 32 bits are all of it.
    const float inverse = reciprocal((float)bottom);
    const uint most = (uint)((float)top * inverse * 0x1.FFFFEp22f);
    const uint remainder = (top << 23) - mul24(most, bottom);

    // This estimate is within 26 × 8 u of remainder / bottom, so the nearest integer to that is `more` or the next.
    const uint more = (uint)((float)remainder * inverse);
    const bool round_up = remainder > mad24(more, bottom, bottom / 2);
    const float minus_half_significand = as_float(most + more + round_up + (doubled ? 0xBE000000 : 0xBE800000));

    // Products with signed powers of two are exact. The first is zero if the dividend is. With its sign and exponent
    // inverted, the divisor gives -2 over its own power of two.
    const float dividend_scale = as_float(as_uint(dividend) & 0xFF800000);
    const float inverse_divisor_scale = as_float(and_not(0xFF800000, as_uint(divisor)));
    return minus_half_significand * dividend_scale * inverse_divisor_scale;
}

STEP float refined_reciprocal(float x) {
    const float rough = rough_reciprocal(x);
    return fma(rough, fma(-x, rough, 1.0f), rough);
}

// The quotient from the reciprocal, corrected once. Whether that always rounds correctly depends on the last bits of
// the device's reciprocal, so it is used only after feature_test.cl has proved it on the device.
STEP float divide_short(float dividend, float divisor) {
    const float inverse = refined_reciprocal(divisor);
    const float estimate = dividend * inverse;
    return fma(inverse, fma(-divisor, estimate, dividend), estimate);
}

// For cn/gpu's operands: a divisor of 2 to 2^126, a dividend of zero or at least 2^-78, and a quotient that is not
// subnormal, all in magnitude. No subnormal number then arises on the way, so the device may flush them to zero.
STEP float divide_exactly(float dividend, float divisor) {
    if (USE_SHORT_DIVISION) return divide_short(dividend, divisor);
    return HAS_EXACT_DIVISION ? dividend / divisor : divide_by_estimates(dividend, divisor);
}
