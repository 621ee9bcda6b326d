// The AES round, from tables in local memory.
// The including file sets AES_TABLES; the host sets AES_ORDER and HAS_PTX.

#include "prelude.cl"
#include "sbox.cl"

#define TABLES_FOUR 0
#define TABLES_TWO 1
#define TABLES_ONE 2
#define TABLES_BANKED 3
#define TABLES_SKEWED 4

#define AES_ORDER_COLUMN 0
#define AES_ORDER_TABLE 1

#define AES_SKEWED (AES_TABLES == TABLES_SKEWED)
// Tables that are not stored are rotations of those that are.
#define AES_STORED_TABLES (AES_TABLES == TABLES_FOUR || AES_SKEWED ? 4 : AES_TABLES == TABLES_TWO ? 2 : 1)
// Banked: each of 32 neighbouring work-items reads a copy in its own memory bank, so look-ups never collide.
// Skewed: the same, with no rotations. Each table has eight banks, and each eight work-items begin at another table.
#define AES_COPIES (AES_TABLES == TABLES_BANKED ? 32 : AES_SKEWED ? 8 : 1)
#define AES_ENTRY_STRIDE (AES_COPIES > 1 ? 32 : 1)
#define AES_TABLE_STRIDE (AES_COPIES > 1 ? AES_COPIES : 256)
#define AES_TABLE_WORDS (256 * AES_STORED_TABLES * AES_COPIES)

// One work-item's view of the tables.
typedef struct {
    __local const uint* words;
    uint skew;  // The table that it begins at.
} Aes;

STEP uint gf_double(uint byte) {
    return (byte << 1) ^ (byte >> 7) * 0x11B;
}

// Fills `words`, which has AES_TABLE_WORDS. Ends in a barrier: no work-item may return before it.
STEP Aes aes_setup(__local uint* words) {
    ROLLED for (uint i = get_local_id(0); i < AES_TABLE_WORDS; i += get_local_size(0)) {
        const uint s = AES_SBOX[i / AES_ENTRY_STRIDE % 256];
        words[i] = rotate(gf_double(s) * 0x01000001 ^ s * 0x01010100, 8 * (i / AES_TABLE_STRIDE % AES_STORED_TABLES));
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const Aes aes = {words + get_local_id(0) % AES_COPIES, AES_SKEWED ? get_local_id(0) / AES_COPIES % 4 : 0};
    return aes;
}

// Entry (byte `row` of `word`) of the stored table number `table`.
STEP uint aes_entry(Aes aes, uint table, uint word, uint row) {
    __local const uint* const entries = aes.words + AES_TABLE_STRIDE * table;
#if HAS_PTX
    // A dot product picks the byte, scales it and adds the base, all in one instruction.
    uint address;
    uint entry;
    __asm__("dp4a.u32.u32 %0, %1, %2, %3;"
            : "=r"(address)
            : "r"(word), "r"((4U * AES_ENTRY_STRIDE) << (8 * row)), "r"((uint)(size_t)entries));
    __asm__ volatile("ld.shared.u32 %0, [%1];" : "=r"(entry) : "r"(address));
    return entry;
#else
    return entries[(word >> (8 * row) & 255) * AES_ENTRY_STRIDE];
#endif
}

// What `word` adds to a column, as the term of this number.
STEP uint aes_term(Aes aes, uint word, uint term) {
    const uint row = (term + aes.skew) % 4;
    const uint table = row % AES_STORED_TABLES;
    return rotate(aes_entry(aes, table, word, row), 8 * (row - table));
}

STEP uint aes_column(Aes aes, uint w0, uint w1, uint w2, uint w3) {
    return aes_term(aes, w0, 0) ^ aes_term(aes, w1, 1) ^ aes_term(aes, w2, 2) ^ aes_term(aes, w3, 3);
}

STEP uint4 aes_row(Aes aes, uint4 x, uint row) {
    return (uint4)(aes_term(aes, x.s0, row), aes_term(aes, x.s1, row), aes_term(aes, x.s2, row),
                   aes_term(aes, x.s3, row));
}

// One full encryption round: SubBytes, ShiftRows, MixColumns and the key.
// Each column comes out `skew` words further on, and the key must have been turned to meet it.
STEP uint4 aes_round(Aes aes, uint4 x, uint4 key) {
    if (AES_ORDER == AES_ORDER_TABLE) {
        key ^= aes_row(aes, x, 0);
        key ^= aes_row(aes, x.s1230, 1);
        key ^= aes_row(aes, x.s2301, 2);
        key ^= aes_row(aes, x.s3012, 3);
    } else {
        key.s0 ^= aes_column(aes, x.s0, x.s1, x.s2, x.s3);
        key.s1 ^= aes_column(aes, x.s1, x.s2, x.s3, x.s0);
        key.s2 ^= aes_column(aes, x.s2, x.s3, x.s0, x.s1);
        key.s3 ^= aes_column(aes, x.s3, x.s0, x.s1, x.s2);
    }
    return key;
}
