// The AES round, from tables in local memory.
// The including file sets AES_TABLES; the host sets AES_ORDER.

#include "arch/arch.cl"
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
// Banked: one table is copied into each of the 32 memory banks. Neighbouring work-items read different copies, so their
// look-ups never collide.
// Skewed: all four tables are stored, each in eight of the banks, which saves the rotations. To avoid collisions, each
// group of eight work-items reads the tables in another order.
#define AES_COPIES (AES_TABLES == TABLES_BANKED ? 32 : AES_SKEWED ? 8 : 1)
#define AES_ENTRY_STRIDE (AES_COPIES > 1 ? 32 : 1)
#define AES_TABLE_STRIDE (AES_COPIES > 1 ? AES_COPIES : 256)
#define AES_TABLE_WORDS (256 * AES_STORED_TABLES * AES_COPIES)

// One work-item's view of the tables.
typedef struct {
    __local const uint* words;   // Its own copy.
    uint skew;                   // The table that it reads first.
    __local const uchar* bytes;  // All copies.
    uint copy;                   // The number of its own.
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
    const Aes aes = {words + get_local_id(0) % AES_COPIES, AES_SKEWED ? get_local_id(0) / AES_COPIES % 4 : 0,
                     (__local const uchar*)words, get_local_id(0) % AES_COPIES};
    return aes;
}

// Entry (byte `row` of `word`) of the stored table number `table`.
STEP uint aes_entry(Aes aes, uint table, uint word, uint row) {
    if (AES_COPIES > 1 && !USE_BYTE_DOT && ARCH != ARCH_NVIDIA) {
        // Entries lie 2^7 bytes apart. One rotation moves the byte to that place, and one selection adds the rest.
        const uint first = 4 * (aes.copy + AES_TABLE_STRIDE * table);
        const uint offset = bitselect(first, rotate(word, 7 - 8 * row), (255 << 7) + hidden_zero());
        return *(__local const uint*)(aes.bytes + offset);
    }
    return look_up_byte(aes.words + AES_TABLE_STRIDE * table, AES_ENTRY_STRIDE, word, row);
}

// Each output column is the XOR of four table entries. This is number `term` of them, looked up from `word`.
STEP uint aes_term(Aes aes, uint word, uint term) {
    const uint row = (term + aes.skew) % 4;
    const uint table = row % AES_STORED_TABLES;
    return rotate(aes_entry(aes, table, word, row), 8 * (row - table));
}

STEP uint aes_column(Aes aes, uint w0, uint w1, uint w2, uint w3) {
    if (AES_TABLES == TABLES_TWO) {
        // The last two terms need the same rotation, so it is done once.
        const uint last_two = aes_entry(aes, 0, w2, 2) ^ aes_entry(aes, 1, w3, 3);
        return aes_term(aes, w0, 0) ^ aes_term(aes, w1, 1) ^ rotate(last_two, 16U);
    }
    return aes_term(aes, w0, 0) ^ aes_term(aes, w1, 1) ^ aes_term(aes, w2, 2) ^ aes_term(aes, w3, 3);
}

STEP uint4 aes_row(Aes aes, uint4 x, uint row) {
    return (uint4)(aes_term(aes, x.s0, row), aes_term(aes, x.s1, row), aes_term(aes, x.s2, row),
                   aes_term(aes, x.s3, row));
}

// One full encryption round: SubBytes, ShiftRows, MixColumns and the key.
// With skewed tables, the result's words come out moved on by `skew` places, and the key's must be moved likewise.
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
