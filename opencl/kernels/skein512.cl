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

// The tweak of each piece: four of the message, then the one that makes the output.
__constant ulong SKEIN_TWEAKS[5][2] = {
    {64, SKEIN_MESSAGE | SKEIN_FIRST},
    {128, SKEIN_MESSAGE},
    {192, SKEIN_MESSAGE},
    {200, SKEIN_MESSAGE | SKEIN_LAST},
    {8, SKEIN_OUTPUT | SKEIN_FIRST | SKEIN_LAST},
};

STEP ulong8 skein_round(ulong8 v, uint n) {
    v.even += v.odd;
    v.odd = rotate(v.odd, convert_ulong4(vload4(n % 8, SKEIN_TURNS))) ^ v.even;
    return v.s21476503;
}

// The nine key words and three tweak words move down a place after each injection, so no array is indexed.
STEP ulong8 skein_threefish(ulong8 key, ulong2 tweak, ulong8 v) {
    const ulong4 folded = key.lo ^ key.hi;
    ulong spare = 0x1BD11BDAA9FC1A22 ^ folded.s0 ^ folded.s1 ^ folded.s2 ^ folded.s3;
    ROLLED for (uint s = 0;; ++s) {
        v += key;
        v.s56 += tweak;
        v.s7 += s;
        if (s == 18) return v;
        ROLLED for (uint n = 4 * s; n < 4 * s + 4; ++n) v = skein_round(v, n);
        const ulong used = key.s0;
        key = key.s12345670;
        key.s7 = spare;
        spare = used;
        tweak = (ulong2)(tweak.s1, tweak.s0 ^ tweak.s1);
    }
}

STEP void skein512_256(const ulong* state, ulong* hash) {
    ulong8 h = vload8(0, SKEIN_IV);
    ROLLED for (uint piece = 0; piece < 5; ++piece) {
        ulong8 m = 0;
        if (piece < 3) m = vload8(piece, state);
        if (piece == 3) m.s0 = state[24];
        h = skein_threefish(h, vload2(0, SKEIN_TWEAKS[piece]), m) ^ m;
    }
    vstore4(h.lo, 0, hash);
}
