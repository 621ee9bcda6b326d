// Keccak-f[1600]. Each 64-bit lane is held as two 32-bit halves, since GPUs have no 64-bit rotation.

#include "arch/arch.cl"

// clang-format off
__constant ulong KECCAK_ROUND_CONSTANTS[24] = {
    0x0000000000000001UL, 0x0000000000008082UL, 0x800000000000808AUL, 0x8000000080008000UL,
    0x000000000000808BUL, 0x0000000080000001UL, 0x8000000080008081UL, 0x8000000000008009UL,
    0x000000000000008AUL, 0x0000000000000088UL, 0x0000000080008009UL, 0x000000008000000AUL,
    0x000000008000808BUL, 0x800000000000008BUL, 0x8000000000008089UL, 0x8000000000008003UL,
    0x8000000000008002UL, 0x8000000000000080UL, 0x000000000000800AUL, 0x800000008000000AUL,
    0x8000000080008081UL, 0x8000000000008080UL, 0x0000000080000001UL, 0x8000000080008008UL,
};
// clang-format on

// `count` is a constant once the loops are unrolled.
STEP uint2 keccak_rotate(uint2 lane, uint count) {
    const uint2 x = count < 32 ? lane : lane.s10;
    return count % 32 == 0 ? x : (uint2)(funnel_shift(x.s0, x.s1, count % 32), funnel_shift(x.s1, x.s0, count % 32));
}

STEP void keccak_round(uint2* a, uint2 constant_of_round) {
    const uint rho[25] = {0, 1, 62, 28, 27, 36, 44, 6, 55, 20, 3, 10, 43, 25, 39, 41, 45, 15, 21, 8, 18, 2, 61, 56, 14};
    uint2 c[5];
    uint2 b[25];
    UNROLLED for (uint x = 0; x < 5; ++x) c[x] = a[x] ^ a[x + 5] ^ a[x + 10] ^ a[x + 15] ^ a[x + 20];
    UNROLLED for (uint i = 0; i < 25; ++i) {
        const uint x = i % 5;
        const uint y = i / 5;
        const uint2 lane = a[i] ^ (c[(x + 4) % 5] ^ keccak_rotate(c[(x + 1) % 5], 1));
        b[y + 5 * ((2 * x + 3 * y) % 5)] = keccak_rotate(lane, rho[i]);
    }
    UNROLLED for (uint i = 0; i < 25; ++i) {
        const uint2 next = b[i - i % 5 + (i + 1) % 5];
        const uint2 after_next = b[i - i % 5 + (i + 2) % 5];
        a[i] = b[i] ^ (uint2)(and_not(after_next.s0, next.s0), and_not(after_next.s1, next.s1));
    }
    a[0] ^= constant_of_round;
}

STEP void keccak_f(ulong* state) {
    uint2 a[25];
    UNROLLED for (uint i = 0; i < 25; ++i) a[i] = as_uint2(state[i]);
    ROLLED for (uint round = 0; round < 24; ++round) keccak_round(a, as_uint2(KECCAK_ROUND_CONSTANTS[round]));
    UNROLLED for (uint i = 0; i < 25; ++i) state[i] = as_ulong(a[i]);
}
