// BLAKE-256 of the 200-byte state.

#include "prelude.cl"

// clang-format off
__constant uint BLAKE_IV[8] = {
    0x6A09E667, 0xBB67AE85, 0x3C6EF372, 0xA54FF53A, 0x510E527F, 0x9B05688C, 0x1F83D9AB, 0x5BE0CD19,
};

__constant uint BLAKE_PI[16] = {
    0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344, 0xA4093822, 0x299F31D0, 0x082EFA98, 0xEC4E6C89,
    0x452821E6, 0x38D01377, 0xBE5466CF, 0x34E90C6C, 0xC0AC29B7, 0xC97C50DD, 0x3F84D5B5, 0xB5470917,
};

// Each round's order of the message words: one hex digit for each index, the first leftmost.
__constant ulong BLAKE_SIGMA[10] = {
    0x0123456789ABCDEF, 0xEA489FD61C02B753, 0xB8C052FDAE367194, 0x7931DCBE265A40F8, 0x905724AFE1BC683D,
    0x2C6A0B834D75FE19, 0xC51FED4A0763928B, 0xDB7EC13950F4862A, 0x6FE9B308C2D714A5, 0xA2847615FB9E3CD0,
};
// clang-format on

// The sixteen working words, with one vector for each row.
typedef struct {
    uint4 a, b, c, d;
} BlakeRows;

STEP uint blake_swap_bytes(uint word) {
    return as_uint(as_uchar4(word).s3210);
}

// Word i of the padded message.
STEP uint blake_message(const ulong* state, uint i) {
    if (i < 50) return blake_swap_bytes((uint)(state[i / 2] >> (32 * (i % 2))));
    return i == 50 ? 0x80000000 : i == 61 ? 1 : i == 63 ? 1600 : 0;
}

// The two words that one call of G adds: message words XOR constants, by the two indexes in the low byte of `pair`.
STEP uint2 blake_inputs(const uint* m, uint pair) {
    const uint x = pair >> 4 & 15;
    const uint y = pair & 15;
    return (uint2)(m[x] ^ BLAKE_PI[y], m[y] ^ BLAKE_PI[x]);
}

STEP void blake_half_step(BlakeRows* v, uint4 input, uint first_turn, uint second_turn) {
    v->a += v->b + input;
    v->d = rotate(v->d ^ v->a, (uint4)(32 - first_turn));
    v->c += v->d;
    v->b = rotate(v->b ^ v->c, (uint4)(32 - second_turn));
}

// Applies G to all four columns, then rotates the rows so that the diagonals become columns, or the reverse.
STEP void blake_half_round(BlakeRows* v, const uint* m, uint n) {
    const bool columns = n % 2 == 0;
    const uint pairs = (uint)(BLAKE_SIGMA[n / 2 % 10] >> (columns ? 32 : 0));
    const uint8 inputs = (uint8)(blake_inputs(m, pairs >> 24), blake_inputs(m, pairs >> 16),
                                 blake_inputs(m, pairs >> 8), blake_inputs(m, pairs));
    blake_half_step(v, inputs.even, 16, 12);
    blake_half_step(v, inputs.odd, 8, 7);
    v->b = columns ? v->b.s1230 : v->b.s3012;
    v->c = v->c.s2301;
    v->d = columns ? v->d.s3012 : v->d.s1230;
}

STEP ulong blake_output(uint2 words) {
    return upsample(blake_swap_bytes(words.s1), blake_swap_bytes(words.s0));
}

STEP void blake256(const ulong* state, ulong* hash) {
    uint8 h = (uint8)(vload4(0, BLAKE_IV), vload4(1, BLAKE_IV));
    ROLLED for (uint piece = 0; piece < 4; ++piece) {
        uint m[16];
        ROLLED for (uint i = 0; i < 16; ++i) m[i] = blake_message(state, 16 * piece + i);
        const uint counter = min(512 * (piece + 1), 1600U);
        BlakeRows v = {h.lo, h.hi, vload4(0, BLAKE_PI), vload4(1, BLAKE_PI) ^ (uint4)(counter, counter, 0, 0)};
        ROLLED for (uint n = 0; n < 2 * 14; ++n) blake_half_round(&v, m, n);
        h ^= (uint8)(v.a ^ v.c, v.b ^ v.d);
    }
    hash[0] = blake_output(h.s01);
    hash[1] = blake_output(h.s23);
    hash[2] = blake_output(h.s45);
    hash[3] = blake_output(h.s67);
}
