// The float arithmetic of cn/gpu's main loop: four cores at once, one in each part of a float4.
//
// RDNA 3 and 4 can issue an AND beside a float operation, but not the and-or that `pin` is. So there the cores first
// run `halved`: an AND clears the exponent's two lowest bits, where `pin` makes them 01. The result is exact:
//
// 1. The inputs are whole numbers. c is a multiple of 2^-23, since it is at least 1 or the sum of two floats that are.
//    So a value to be pinned is zero or at least 2^-69 in magnitude. The AND gives half of its pin, or for a zero, a
//    zero with the sign of its pin, 2^-126. Halving such values changes no rounding.
// 2. wrap(u + v) is the same. It drops the factor, and 2^-126 vanishes beside any other value, as zero does. Two zeros
//    add up to -0 only if both are negative, just where their pins add up to a negative power of two, and not to +0 or
//    a positive one.
// 3. Likewise a sum of halved values is half of the true sum, unless it is zero. Then its terms were zeros or have
//    cancelled, and the true sum may be a few times 2^-126.
//
// So if a numerator or denominator is zero, the cores run again with the true pins. That happens in about one
// iteration of 200,000. tests/vectors/primitives.json has such lines.

#include "float_math.cl"

#define DRIFT 0.734375f

// The running values of four cores.
typedef struct {
    float4 c, num, den;
    bool halved;  // This is known at compile time.
} Cores;

// The cores' operations, each of which keeps its result in a tuple of registers.
STEP float4 plus(float4 x, float4 y) {
    return tuple(x + y);
}

STEP float4 times(float4 x, float4 y) {
    return tuple(x * y);
}

STEP float4 pin(float4 x) {
    return tuple(with_bits(x, 0xFEFFFFFF, 0x00800000));
}

// One AND and one addition, on parts of `all` whose numbers are one even and one odd, as a pair's registers must be.
// The tuple keeps the two together. The mask must be no constant, since a pair has room for only one.
#define AND_BESIDE_SUM(masked, sum, addend)                                    \
    all.masked = as_float(as_uint(all.masked) & (0xFE7FFFFF + hidden_zero())); \
    all.sum += addend;                                                         \
    all = wide_tuple(all)

// Gives u and v half of their pins, and adds `back` and then DRIFT to c.
STEP void halve_beside_drift(float4* u, float4* v, float4* c, float4 back) {
    float16 all = wide_tuple((float16)(*u, *v, *c, any_floats()));
    AND_BESIDE_SUM(s0, s9, back.s1);
    AND_BESIDE_SUM(s1, s8, back.s0);
    AND_BESIDE_SUM(s2, sb, back.s3);
    AND_BESIDE_SUM(s3, sa, back.s2);
    AND_BESIDE_SUM(s4, s9, DRIFT);
    AND_BESIDE_SUM(s5, s8, DRIFT);
    AND_BESIDE_SUM(s6, sb, DRIFT);
    AND_BESIDE_SUM(s7, sa, DRIFT);
    *u = all.s0123;
    *v = all.s4567;
    *c = all.s89ab;
}

// The first step of a round starts the two sums. Adding it to zero would change nothing, as pinned values are never
// zero.
STEP void core_step(Cores* cores, float4 ni, float4 nj, float4 nk, float4 nl, float4 back, bool first) {
    const float4 c = cores->c;
    const float4 s = times(ni, c);
    const float4 t = times(nk, c);
    float4 u = times(plus(nj, c), times(s, s));
    if (!cores->halved) u = pin(u);
    float4 v = times(plus(nl, -c), times(t, t));
    if (!cores->halved) v = pin(v);
    if (cores->halved) halve_beside_drift(&u, &v, &cores->c, back);
    cores->num = first ? u : plus(cores->num, u);
    cores->den = first ? v : plus(cores->den, v);
    if (!cores->halved) cores->c = plus(plus(c, back), (float4)DRIFT);
    cores->c = plus(cores->c, tuple(wrap(plus(u, v))));
}

STEP float least_magnitude(float least, float4 x) {
    return fmin(fmin(fmin(fmin(least, fabs(x.s0)), fabs(x.s1)), fabs(x.s2)), fabs(x.s3));
}

// `least` becomes the least magnitude of a numerator or denominator.
STEP float4 run_rounds(float4 n0, float4 n1, float4 n2, float4 n3, float4 seeds, float4 back, bool halved,
                       float* least) {
    Cores cores = {seeds, (float4)0.0f, (float4)0.0f, halved};
    float4 r = 0.0f;
    UNROLL_BY(UNROLL) for (uint round = 0; round < 4; ++round) {
        core_step(&cores, n0, n1, n2, n3, back, true);
        core_step(&cores, n1, n2, n3, n0, back, false);
        core_step(&cores, n2, n3, n0, n1, back, false);
        core_step(&cores, n3, n0, n1, n2, back, false);
        core_step(&cores, n3, n2, n1, n0, back, false);
        core_step(&cores, n2, n1, n0, n3, back, false);
        core_step(&cores, n1, n0, n3, n2, back, false);
        core_step(&cores, n0, n3, n2, n1, back, false);
        if (halved) {
            cores.num = plus(cores.num, cores.num);
            cores.den = plus(cores.den, cores.den);
            *least = least_magnitude(least_magnitude(*least, cores.num), cores.den);
        }
        const float4 num = cores.num;
        const float4 den = with_bits(cores.den, 0xFF7FFFFF, 0x40000000);
        r += (float4)(divide_exactly(num.s0, den.s0), divide_exactly(num.s1, den.s1), divide_exactly(num.s2, den.s2),
                      divide_exactly(num.s3, den.s3));
    }
    return r;
}

STEP float4 run_cores(float4 n0, float4 n1, float4 n2, float4 n3, float4 seeds, float4 back) {
    float least = 1.0f;
    float4 r = run_rounds(n0, n1, n2, n3, seeds, back, USE_REGISTER_TUPLES, &least);
    if (least == 0.0f) r = run_rounds(n0, n1, n2, n3, seeds, back, false, &least);
    return wrap(r);
}
