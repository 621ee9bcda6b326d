// What cn0 and cn2 share: a team holds one 128-byte row and encrypts it. The host sets ROW_LANES: the team has eight
// lanes with a block each, or four with two.

// Skewed tables save instructions, but take more registers than Intel's GPUs have to spare.
#define AES_TABLES (FILL_TABLES == TABLES_BANKED && ARCH != ARCH_INTEL ? TABLES_SKEWED : FILL_TABLES)
#define TEAM_LANES ROW_LANES
#define LANE_BLOCKS (8 / TEAM_LANES)
#define ROW_GROUP (FILL_WORKSIZE * TEAM_LANES)
#define ROW_KERNEL SHUFFLE_ATTRIBUTES KERNEL(ROW_GROUP)
#define STORED_ROWS (CN_STORED_BYTES / 128)

#include "aes.cl"
#include "pad.cl"
#include "team.cl"

// Declares a kernel's `tables` and `exchange`. Where local memory has no room for both, they are the same array.
#if EXCHANGE_IN_TABLES
#define ROW_LOCAL_MEMORY                         \
    __local uint4 exchange[AES_TABLE_WORDS / 4]; \
    __local uint* const tables = (__local uint*)exchange
#else
#define ROW_LOCAL_MEMORY                  \
    __local uint tables[AES_TABLE_WORDS]; \
    __local uint4 exchange[EXCHANGE_BLOCKS(ROW_GROUP)]
#endif

// One lane's part of a row.
typedef struct {
    uint4 block[LANE_BLOCKS];
} Row;

#define EACH_BLOCK(b) UNROLLED for (uint b = 0; b < LANE_BLOCKS; ++b)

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

STEP void stir(Aes aes, const Keys* keys, Row* x) {
    // Mesa would not unroll one loop of ten rounds for two blocks, and would then keep the keys in memory.
    UNROLLED for (uint n = 0; n < 5; ++n) EACH_BLOCK(b) x->block[b] = aes_round(aes, x->block[b], keys->round[n]);
    UNROLLED for (uint n = 5; n < 10; ++n) EACH_BLOCK(b) x->block[b] = aes_round(aes, x->block[b], keys->round[n]);
    EACH_BLOCK(b) x->block[b] = turn_words(x->block[b], -10 * aes.skew);
}

// Like team_block, for an exchange that lies in the tables. The one lane that reads a place puts its entries back.
STEP uint4 team_block_through_tables(Team team, uint4 mine, Route route) {
    const uint4 entries = team.exchange[route.from];
    barrier(CLK_LOCAL_MEM_FENCE);
    team.exchange[team.lane] = mine;
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint4 theirs = team.exchange[route.from];
    team.exchange[route.from] = entries;
    barrier(CLK_LOCAL_MEM_FENCE);
    return theirs;
}

STEP void mix_row(Team team, Row* x) {
    const Route route = from_next(team, TEAM_LANES);
    const uint4 next = TEAM_USES_LOCAL && EXCHANGE_IN_TABLES ? team_block_through_tables(team, x->block[0], route)
                                                             : team_block(team, x->block[0], route);
    if (LANE_BLOCKS == 2) x->block[0] ^= x->block[LANE_BLOCKS - 1];
    x->block[LANE_BLOCKS - 1] ^= next;
}

STEP void stir_and_mix_16_times(Aes aes, Team team, const Keys* keys, Row* x) {
    ROLLED for (uint i = 0; i < 16; ++i) {
        stir(aes, keys, x);
        mix_row(team, x);
    }
}

STEP void xor_row(Row* x, const Row* other) {
    EACH_BLOCK(b) x->block[b] ^= other->block[b];
}

// The number within the row of a lane's block `b`.
STEP uint block_number(Team team, uint b) {
    return LANE_BLOCKS * team.lane + b;
}

STEP __global uint4* row_block(Pad pad, Team team, uint row, uint b) {
    return pad_block(pad, 128 * row + 16 * block_number(team, b));
}
