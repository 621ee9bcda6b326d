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

// A lane's halves from one round to the next. Intel's compiler spills registers if they are a vector.
#if ARCH == ARCH_INTEL
typedef struct {
    uint s0, s1;
} Halves;
#define TO_HALVES(lane) ((Halves){(lane).s0, (lane).s1})
#define FROM_HALVES(halves) ((uint2)((halves).s0, (halves).s1))
#else
typedef uint2 Halves;
#define TO_HALVES(lane) (lane)
#define FROM_HALVES(halves) (halves)
#endif

// What theta XORs into each lane of column `x`, given the columns' parities.
STEP uint2 keccak_theta(const uint2* c, uint x) {
    return c[(x + 4) % 5] ^ keccak_rotate(c[(x + 1) % 5], 1);
}

// Where one instruction XORs three operands, each lane takes theta's two terms by itself. GCN has no such instruction,
// so there a column's lanes share their XOR.
#define SHARE_THETA (AMD_GENERATION >= 6 && AMD_GENERATION <= 9)

STEP void keccak_round(Halves* state, uint2 constant_of_round) {
    const uint rho[25] = {0, 1, 62, 28, 27, 36, 44, 6, 55, 20, 3, 10, 43, 25, 39, 41, 45, 15, 21, 8, 18, 2, 61, 56, 14};
    uint2 a[25];
    uint2 c[5];
    uint2 d[5];
    uint2 b[25];
    UNROLLED for (uint i = 0; i < 25; ++i) a[i] = FROM_HALVES(state[i]);
    UNROLLED for (uint x = 0; x < 5; ++x) c[x] = a[x] ^ a[x + 5] ^ a[x + 10] ^ a[x + 15] ^ a[x + 20];
    UNROLLED for (uint x = 0; SHARE_THETA && x < 5; ++x) d[x] = keccak_theta(c, x);
    // Intel's compiler would not unroll one loop over all 25 lanes, and would then keep the arrays in memory.
    UNROLLED for (uint y = 0; y < 5; ++y) {
        UNROLLED for (uint x = 0; x < 5; ++x) {
            const uint2 lane = a[x + 5 * y] ^ (SHARE_THETA ? d[x] : keccak_theta(c, x));
            b[y + 5 * ((2 * x + 3 * y) % 5)] = keccak_rotate(lane, rho[x + 5 * y]);
        }
    }
    UNROLLED for (uint i = 0; i < 25; ++i) {
        const uint2 next = b[i - i % 5 + (i + 1) % 5];
        const uint2 after_next = b[i - i % 5 + (i + 2) % 5];
        a[i] = b[i] ^ (uint2)(and_not(after_next.s0, next.s0), and_not(after_next.s1, next.s1));
    }
    a[0] ^= constant_of_round;
    UNROLLED for (uint i = 0; i < 25; ++i) state[i] = TO_HALVES(a[i]);
}

STEP void keccak_f(ulong* state) {
    Halves a[25];
    UNROLLED for (uint i = 0; i < 25; ++i) a[i] = TO_HALVES(as_uint2(state[i]));
    ROLLED for (uint round = 0; round < 24; ++round) keccak_round(a, as_uint2(KECCAK_ROUND_CONSTANTS[round]));
    UNROLLED for (uint i = 0; i < 25; ++i) state[i] = as_ulong(FROM_HALVES(a[i]));
}
