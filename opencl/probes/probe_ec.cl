// k times G on a curve y^2 = x^3 - 3x + b over a prime of 160 bits, one scalar for each work-item.
// Field elements are in Montgomery form: times 2^160, modulo p.

#include "prelude.cl"

#define LIMBS 5
#define SCALAR_BYTES 21
#define EACH_LIMB(i) UNROLLED for (uint i = 0; i < LIMBS; ++i)

// Least significant limb first.
typedef struct {
    uint limb[LIMBS];
} Number;

// The host has the same struct.
typedef struct {
    Number p, gx, gy;
    uint inverse;  // -1/p modulo 2^32.
} Curve;

typedef __local const Curve* Field;

// Stands for (x/z^2, y/z^3), and for infinity if z is zero.
typedef struct {
    Number x, y, z;
} Point;

STEP Number small(uint value) {
    const Number result = {{value, 0, 0, 0, 0}};
    return result;
}

STEP bool is_zero(Number a) {
    uint bits = 0;
    EACH_LIMB(i) bits |= a.limb[i];
    return bits == 0;
}

// a + top * 2^160, which is below 2p, brought below p.
STEP Number reduce(Field f, Number a, uint top) {
    Number less;
    long carry = 0;
    EACH_LIMB(i) less.limb[i] = carry = (carry >> 32) + a.limb[i] - f->p.limb[i];
    const bool too_small = (carry >> 32) + top < 0;
    EACH_LIMB(i) less.limb[i] = too_small ? a.limb[i] : less.limb[i];
    return less;
}

STEP Number add(Field f, Number a, Number b) {
    ulong carry = 0;
    EACH_LIMB(i) a.limb[i] = carry = (carry >> 32) + a.limb[i] + b.limb[i];
    return reduce(f, a, carry >> 32);
}

STEP Number twice(Field f, Number a) {
    return add(f, a, a);
}

STEP Number subtract(Field f, Number a, Number b) {
    long carry = 0;
    EACH_LIMB(i) a.limb[i] = carry = (carry >> 32) + a.limb[i] + f->p.limb[i] - b.limb[i];
    return reduce(f, a, carry >> 32);
}

// a * b / 2^160: each pass adds a row of the product, then the multiple of p that clears the lowest limb.
// A real call, because thirty copies of it take a CPU driver a minute to compile.
__attribute__((noinline)) Number multiply(Field f, Number a, Number b) {
    Number sum = small(0);
    ulong top = 0;
    EACH_LIMB(row) {
        ulong carry = 0;
        EACH_LIMB(i) sum.limb[i] = carry = (carry >> 32) + sum.limb[i] + (ulong)a.limb[i] * b.limb[row];
        top += carry >> 32;
        const uint factor = sum.limb[0] * f->inverse;
        carry = 0;
        EACH_LIMB(i) {
            carry = (carry >> 32) + sum.limb[i] + (ulong)f->p.limb[i] * factor;
            if (i > 0) sum.limb[i - 1] = carry;
        }
        sum.limb[LIMBS - 1] = top += carry >> 32;
        top >>= 32;
    }
    return reduce(f, sum, top);
}

STEP Number to_montgomery(Field f, Number a) {
    ROLLED for (uint bit = 0; bit < 32 * LIMBS; ++bit) a = twice(f, a);
    return a;
}

// a^(p - 2), which is 1/a, or zero for zero. The lowest limb of either prime is above 2.
STEP Number invert(Field f, Number a, Number one) {
    Number power = one;
    ROLLED for (int bit = 32 * LIMBS - 1; bit >= 0; --bit) {
        power = multiply(f, power, power);
        if ((f->p.limb[bit / 32] - (bit < 32 ? 2 : 0)) >> bit % 32 & 1) power = multiply(f, power, a);
    }
    return power;
}

STEP Point point_double(Field f, Point q) {
    const Number zz = multiply(f, q.z, q.z);
    const Number third = multiply(f, subtract(f, q.x, zz), add(f, q.x, zz));
    const Number slope = add(f, twice(f, third), third);
    const Number yy2 = twice(f, multiply(f, q.y, q.y));
    const Number xyy4 = twice(f, multiply(f, q.x, yy2));
    Point r;
    r.x = subtract(f, multiply(f, slope, slope), twice(f, xyy4));
    r.y = subtract(f, multiply(f, slope, subtract(f, xyy4, r.x)), twice(f, multiply(f, yy2, yy2)));
    r.z = twice(f, multiply(f, q.y, q.z));
    return r;
}

// q + g, where g.z is one. A scalar above the group's order can make q infinity, g or -g; the last gives z = 0 unaided.
STEP Point point_add(Field f, Point q, Point g) {
    if (is_zero(q.z)) return g;
    const Number zz = multiply(f, q.z, q.z);
    const Number dx = subtract(f, multiply(f, g.x, zz), q.x);
    const Number dy = subtract(f, multiply(f, g.y, multiply(f, zz, q.z)), q.y);
    if (is_zero(dx) && is_zero(dy)) return point_double(f, g);
    const Number dx2 = multiply(f, dx, dx);
    const Number dx3 = multiply(f, dx2, dx);
    const Number xdx2 = multiply(f, q.x, dx2);
    Point r;
    r.x = subtract(f, subtract(f, multiply(f, dy, dy), dx3), twice(f, xdx2));
    r.y = subtract(f, multiply(f, dy, subtract(f, xdx2, r.x)), multiply(f, q.y, dx3));
    r.z = multiply(f, q.z, dx);
    return r;
}

// Gives x, y and their Montgomery forms for each scalar. Infinity comes out as zeros.
__kernel void probe_ec(__constant uint* curve, __global const uchar* scalars, __global Number* results, uint first,
                       uint end) {
    __local Curve staged;
    for (uint i = get_local_id(0); i < sizeof(Curve) / 4; i += get_local_size(0))
        ((__local uint*)&staged)[i] = curve[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    const Field f = &staged;
    const uint item = first + get_global_id(0);
    if (item >= end) return;

    const Point g = {to_montgomery(f, f->gx), to_montgomery(f, f->gy), to_montgomery(f, small(1))};
    Point q = {g.x, g.y, small(0)};
    ROLLED for (uint bit = 0; bit < 8 * SCALAR_BYTES; ++bit) {
        q = point_double(f, q);
        if (scalars[SCALAR_BYTES * item + bit / 8] << bit % 8 & 0x80) q = point_add(f, q, g);
    }

    const Number scale = invert(f, q.z, g.z);
    const Number scale2 = multiply(f, scale, scale);
    const Number x = multiply(f, q.x, scale2);
    const Number y = multiply(f, q.y, multiply(f, scale2, scale));
    results[4 * item] = multiply(f, x, small(1));
    results[4 * item + 1] = multiply(f, y, small(1));
    results[4 * item + 2] = x;
    results[4 * item + 3] = y;
}
