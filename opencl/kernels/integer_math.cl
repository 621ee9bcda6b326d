// The exact divisions and the square root of cn1.
//
// GPUs have no instruction for these, so base 2's are made from a float estimate, a second estimate of what the first
// missed, and a last correction by one. The bounds below hold for the least accuracy that OpenCL allows.

#include "prelude.cl"

// remainder × scale, to the nearest integer, for a remainder below 2^47.
STEP int scaled_remainder(long remainder, float scale) {
    return convert_int_rte(convert_float((int)(remainder >> 16)) * (scale * 0x1p16f));
}

// The low 32 bits of the quotient, and the remainder. The divisor's top bit is set.
STEP uint2 divide_by_large(ulong dividend, uint divisor) {
    const float inverse = 1.0f / convert_float(divisor);
    const uint half_estimate = convert_uint_sat(convert_float((uint)(dividend >> 32)) * (inverse * 0x1p31f));
    long remainder = as_long(dividend - 2 * ((ulong)half_estimate * divisor));  // Below 2^45 either way.

    const int missed = scaled_remainder(remainder, inverse);  // Exact, or one too many.
    remainder -= (long)missed * divisor;
    const bool over = remainder < 0;
    return (uint2)(2 * half_estimate + missed - over, (uint)remainder + (over ? divisor : 0));
}

// n less the least input whose root is r. Wrapping is harmless, since the difference is small.
STEP long beyond_root(ulong n, uint r) {
    return as_long(n - ((ulong)r << 32) - ((ulong)r * r + 3) / 4);
}

// floor(2 × sqrt(2^64 + n)) - 2^33.
STEP uint sqrt33(ulong n) {
    const float x = 1.0f + convert_float((uint)(n >> 32)) * 0x1p-32f;
    const float inverse_root = rsqrt(x);
    uint root = convert_uint_sat((x * inverse_root - 1.0f) * 0x1p33f);        // Within 2^13.
    root += scaled_remainder(beyond_root(n, root), inverse_root * 0x1p-32f);  // Newton: exact, or one too many.
    return root - (beyond_root(n, root) < 0);
}

// Rounds toward zero. Dividing magnitudes makes -2^63 / -1 wrap, where OpenCL leaves it unspecified.
STEP ulong divide_signed(long dividend, int divisor) {
    const ulong magnitude = abs(dividend) / abs(divisor);
    return (dividend < 0) != (divisor < 0) ? 0 - magnitude : magnitude;
}
