// Skein-512-256 of the 200-byte state.

#include "prelude.cl"

// clang-format off
__constant ulong SKEIN_IV[8] = {
    0xCCD044A12FDB3E13, 0xE83590301A79A9EB, 0x55AEA0614F816E6F, 0x2A2767A4AE9B94DB,
    0xEC06025E74DD7683, 0xE7A436CDC4746251, 0xC36FBAF9393AD185, 0x3EEDBA1833EDFC13,
};

__constant uint SKEIN_TURNS[8 * 4] = {
    46, 36, 19, 37,   33, 27, 14, 42,   17, 49, 36, 39,   44,  9, 54, 56,
    39, 30, 34, 24,   13, 50, 10, 17,   25, 29, 39, 43,    8, 35, 56, 22,
};
// clang-format on

#define SKEIN_MESSAGE (48UL << 56)
#define SKEIN_OUTPUT (63UL << 56)
#define SKEIN_FIRST (1UL << 62)
#define SKEIN_LAST (1UL << 63)

// The tweak of each block: four for the message, and one for the output.
__constant ulong SKEIN_TWEAKS[5][2] = {
    {64, SKEIN_MESSAGE | SKEIN_FIRST},
    {128, SKEIN_MESSAGE},
    {192, SKEIN_MESSAGE},
    {200, SKEIN_MESSAGE | SKEIN_LAST},
    {8, SKEIN_OUTPUT | SKEIN_FIRST | SKEIN_LAST},
};

// Arrays, not ulong8: a call with a vector wider than a CPU device's registers draws warnings on standard error.
STEP void skein_round(ulong* v, uint n) {
    UNROLLED for (uint j = 0; j < 4; ++j) {
        v[2 * j] += v[2 * j + 1];
        v[2 * j + 1] = rotate(v[2 * j + 1], (ulong)SKEIN_TURNS[4 * (n % 8) + j]) ^ v[2 * j];
    }
    const ulong permuted[8] = {v[2], v[1], v[4], v[7], v[6], v[5], v[0], v[3]};
    UNROLLED for (uint i = 0; i < 8; ++i) v[i] = permuted[i];
}

// Encrypts v. The nine key words and three tweak words move down a place after each injection, so that every index
// is a constant.
STEP void skein_threefish(const ulong* key, ulong2 tweak, ulong* v) {
    ulong k[9];
    k[8] = 0x1BD11BDAA9FC1A22;
    UNROLLED for (uint i = 0; i < 8; ++i) {
        k[i] = key[i];
        k[8] ^= key[i];
    }
    ROLLED for (uint s = 0;; ++s) {
        UNROLLED for (uint i = 0; i < 8; ++i) v[i] += k[i];
        v[5] += tweak.s0;
        v[6] += tweak.s1;
        v[7] += s;
        if (s == 18) return;
        ROLLED for (uint n = 0; n < 4; ++n) skein_round(v, 4 * s + n);
        const ulong used = k[0];
        UNROLLED for (uint i = 0; i < 8; ++i) k[i] = k[i + 1];
        k[8] = used;
        tweak = (ulong2)(tweak.s1, tweak.s0 ^ tweak.s1);
    }
}

// Word i of the input: the message, and then zeros for its padding and for the output block.
STEP ulong skein_message(const ulong* state, uint i) {
    return i < 25 ? state[i] : 0UL;
}

STEP void skein512_256(const ulong* state, ulong* hash) {
    ulong h[8];
    UNROLLED for (uint i = 0; i < 8; ++i) h[i] = SKEIN_IV[i];
    ROLLED for (uint piece = 0; piece < 5; ++piece) {
        ulong v[8];
        UNROLLED for (uint i = 0; i < 8; ++i) v[i] = skein_message(state, 8 * piece + i);
        skein_threefish(h, vload2(0, SKEIN_TWEAKS[piece]), v);
        UNROLLED for (uint i = 0; i < 8; ++i) h[i] = v[i] ^ skein_message(state, 8 * piece + i);
    }
    UNROLLED for (uint i = 0; i < 4; ++i) hash[i] = h[i];
}
