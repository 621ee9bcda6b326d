// Keccak-f[1600].

#include "prelude.cl"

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
STEP ulong keccak_rotate(ulong lane, uint count) {
#if HAS_PTX
    // Two funnel shifts; left to itself the compiler spends four shifts and two ORs.
    const uint2 halves = count < 32 ? as_uint2(lane) : as_uint2(lane).s10;
    uint low;
    uint high;
    __asm__("shf.l.wrap.b32 %0, %1, %2, %3;" : "=r"(low) : "r"(halves.s1), "r"(halves.s0), "r"(count));
    __asm__("shf.l.wrap.b32 %0, %1, %2, %3;" : "=r"(high) : "r"(halves.s0), "r"(halves.s1), "r"(count));
    return count == 0 ? lane : upsample(high, low);
#else
    return rotate(lane, (ulong)count);
#endif
}

STEP void keccak_round(ulong* a, ulong constant_of_round) {
    const uint rho[25] = {0, 1, 62, 28, 27, 36, 44, 6, 55, 20, 3, 10, 43, 25, 39, 41, 45, 15, 21, 8, 18, 2, 61, 56, 14};
    ulong c[5];
    ulong b[25];
    UNROLLED for (uint x = 0; x < 5; ++x) c[x] = a[x] ^ a[x + 5] ^ a[x + 10] ^ a[x + 15] ^ a[x + 20];
    UNROLLED for (uint i = 0; i < 25; ++i) {
        const uint x = i % 5;
        const uint y = i / 5;
        const ulong lane = a[i] ^ c[(x + 4) % 5] ^ keccak_rotate(c[(x + 1) % 5], 1);
        b[y + 5 * ((2 * x + 3 * y) % 5)] = keccak_rotate(lane, rho[i]);
    }
    UNROLLED for (uint i = 0; i < 25; ++i) {
        const uint row = i - i % 5;
        a[i] = b[i] ^ (~b[row + (i + 1) % 5] & b[row + (i + 2) % 5]);
    }
    a[0] ^= constant_of_round;
}

STEP void keccak_f(ulong* state) {
    ROLLED for (uint round = 0; round < 24; ++round) keccak_round(state, KECCAK_ROUND_CONSTANTS[round]);
}
