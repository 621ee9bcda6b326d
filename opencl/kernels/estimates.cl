// The two float estimates that the exact divisions and the square root start from. Unlike the native_ functions, these
// have an accuracy that OpenCL promises on every device, even in its embedded profile.

#include "prelude.cl"

// Within 3 ulp, which is at most 6 × 2^-24 of the result.
STEP float reciprocal(float x) {
    return 1.0f / x;
}

// Within 4 ulp, which is at most 8 × 2^-24 of the result.
STEP float reciprocal_root(float x) {
    return rsqrt(x);
}
