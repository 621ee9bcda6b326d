// The exact divisions and the square root of cn1.
//
// GPUs have no instruction for these, so base 2's are made from a float estimate, a second estimate of what the first
// missed, and a last correction by one. The error bounds are in units of u = 2^-24, relative to the result, and hold
// for the least accuracy that OpenCL allows on any device: a conversion or product errs by up to 1 u upward and 2 u
// downward (it may round toward zero), reciprocal by 6 u, and reciprocal_root by 8 u.

#include "estimates.cl"

// The low 32 bits of the quotient, and the remainder. The divisor's top bit is set.
STEP uint2 divide_by_large(ulong dividend, uint divisor) {
    // An estimate made with `scale` errs by at most 11 u upward and 13 u downward before the constant takes off 16 u.
    // So it is never too large, and too small by at most 29 u.
    const float scale = reciprocal((float)divisor) * 0x1.FFFFEp30f;

    // Half the quotient is below 2^32, so this falls short by less than 2^13, and the remainder is below 2^46.
    const uint half_quotient = (uint)((float)(uint)(dividend >> 32) * scale);
    ulong remainder = dividend - 2 * ((ulong)half_quotient * divisor);

    // What is left of the quotient is below 2^14, so this falls short by less than 0.03 before it is rounded down.
    const uint more = (uint)((float)(uint)(remainder >> 14) * scale) >> 17;
    remainder -= (ulong)more * divisor;

    const bool one_more = remainder >= divisor;
    return (uint2)(2 * half_quotient + more + one_more, (uint)remainder - (one_more ? divisor : 0));
}

// floor(2 × sqrt(N)) - 2^33, where N = 2^64 + n. All integer arithmetic is modulo 2^32, where 2^33 and 2^64 vanish.
STEP uint sqrt33(ulong n) {
    // The significand of x × inverse_root, read as an integer, is within 11 of sqrt(N) / 2^9. (It is within 5.5 as a
    // float, and just below 1 the floats lie twice as close.) So `coarse` is too small by 5 to 27.
    const float x = as_float(0x3F800000 | (uint)(n >> 41));
    const float inverse_root = reciprocal_root(x);
    const uint coarse = as_uint(x * inverse_root) - 0x3F000000 - 16;
    const uint square = mul24(coarse, coarse);

    // 2 × sqrt(N) exceeds 2^10 coarse by less than 2^15, which one step of Newton's method estimates from the residue
    // N / 2^18 - coarse^2 < 2^30. The step falls short by at most 28 u and the floats err by 14 u, while the constant
    // adds 64 u. So the estimate is too large by less than 0.15, and `fine` is exact or one too many.
    const uint residue = (uint)(n >> 18) - square;
    const uint fine = (uint)((float)residue * (inverse_root * 0x1.00004p-14f));

    // (4 N - (2^10 coarse + fine)^2) / 2^11, rounded down. It is within 2^24 of zero, and negative if `fine` is too
    // large.
    const uint slack = (uint)((n - (mul24(fine, fine) + 3) / 4) >> 9) - (square << 9) - mul24(coarse, fine);
    return (coarse << 10) + fine - (slack >> 31);
}

// Rounds toward zero. Dividing magnitudes makes -2^63 / -1 wrap, where OpenCL leaves it unspecified.
STEP ulong divide_signed(long dividend, int divisor) {
    const ulong magnitude = abs(dividend) / abs(divisor);
    return (dividend < 0) != (divisor < 0) ? 0 - magnitude : magnitude;
}
