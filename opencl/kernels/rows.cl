// What cn0 and cn2 share: a team of eight lanes holds one 128-byte row, a block each, and encrypts it.

#define AES_TABLES (FILL_TABLES == TABLES_BANKED ? TABLES_SKEWED : FILL_TABLES)
#define TEAM_LANES 8
#define ROW_GROUP (FILL_WORKSIZE * TEAM_LANES)
#define ROW_KERNEL SHUFFLE_ATTRIBUTES KERNEL(ROW_GROUP)
#define STORED_ROWS (CN_STORED_BYTES / 128)

#include "aes.cl"
#include "pad.cl"
#include "team.cl"

typedef struct {
    uint4 round[10];
} Keys;

STEP uint sub_word(uint word) {
    return AES_SBOX[word & 255] | AES_SBOX[word >> 8 & 255] << 8 | AES_SBOX[word >> 16 & 255] << 16 |
           (uint)AES_SBOX[word >> 24] << 24;
}

// Moves each word `count` places further on, around the end.
STEP uint4 turn_words(uint4 x, uint count) {
    if (count & 1) x = x.s3012;
    return count & 2 ? x.s2301 : x;
}

// The first ten round keys of the AES-256 schedule. With skewed tables each round moves the text's words on, so each
// key's words are moved to match.
STEP void expand_key(Aes aes, Keys* keys, uint4 low, uint4 high) {
    keys->round[0] = low;
    keys->round[1] = high;
    UNROLLED for (uint n = 2; n < 10; ++n) {
        const uint last = sub_word(keys->round[n - 1].s3);
        uint4 key = keys->round[n - 2];
        key.s0 ^= n % 2 == 0 ? rotate(last, 24U) ^ 1U << (n / 2 - 1) : last;
        key.s1 ^= key.s0;
        key.s2 ^= key.s1;
        key.s3 ^= key.s2;
        keys->round[n] = key;
    }
    UNROLLED for (uint n = 0; n < 10; ++n) keys->round[n] = turn_words(keys->round[n], (n + 1) * aes.skew);
}

STEP uint4 stir(Aes aes, const Keys* keys, uint4 x) {
    UNROLLED for (uint n = 0; n < 10; ++n) x = aes_round(aes, x, keys->round[n]);
    return turn_words(x, -10 * aes.skew);
}

STEP uint4 mix_row(Team team, uint4 x) {
    return x ^ team_block(team, x, from_next(team, TEAM_LANES));
}

STEP uint4 stir_and_mix_16_times(Aes aes, Team team, const Keys* keys, uint4 x) {
    ROLLED for (uint i = 0; i < 16; ++i) x = mix_row(team, stir(aes, keys, x));
    return x;
}

STEP __global uint4* row_block(Pad pad, Team team, uint row) {
    return pad_block(pad, 128 * row + 16 * team.lane);
}
