// AES in ECB mode, on the miner's own round. The host sets DECRYPT, ROUNDS and what aes.cl needs.
//
// Decryption is FIPS 197's equivalent inverse cipher. It runs on the same round: the tables are the inverse ones, and
// with the columns in the order 0, 3, 2, 1, ShiftRows acts as its own inverse.

#include "aes.cl"

// Doubles each of four bytes in AES's field.
STEP uint4 bytes_double(uint4 x) {
    return (x & 0x7F7F7F7F) << 1 ^ (x >> 7 & 0x01010101) * 0x1B;
}

STEP uint4 mix_columns(uint4 x) {
    const uint4 next = rotate(x, (uint4)24);
    return bytes_double(x ^ next) ^ next ^ rotate(x ^ next, (uint4)16);
}

STEP uint4 unmix_columns(uint4 x) {
    return mix_columns(x ^ bytes_double(bytes_double(x ^ rotate(x, (uint4)16))));
}

// Replaces the tables that aes_setup has made. Ends in a barrier.
STEP void invert_tables(__local uint* words) {
    ROLLED for (uint i = get_local_id(0); i < AES_TABLE_WORDS; i += get_local_size(0)) {
        const uint table = i / AES_COPIES / 256;
        const uint byte = i / AES_COPIES % 256;
        words[(256 * table + AES_SBOX[byte]) * AES_COPIES + i % AES_COPIES] =
            rotate(unmix_columns((uint4)byte).s0, 8 * table);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

// Byte 1 of an entry of the first table is the S-box's own value.
STEP uint4 substitute_row(Aes aes, uint4 x, uint row) {
    const uint4 entries = (uint4)(aes_entry(aes, 0, x.s0, row), aes_entry(aes, 0, x.s1, row),
                                  aes_entry(aes, 0, x.s2, row), aes_entry(aes, 0, x.s3, row));
    return (entries >> 8 & 255) << 8 * row;
}

// The round without MixColumns. The inverse tables hold no plain byte, so there the mixing is done and then undone.
STEP uint4 last_round(Aes aes, uint4 x, uint4 key) {
    if (DECRYPT) return mix_columns(aes_round(aes, x, (uint4)0)) ^ key;
    return (substitute_row(aes, x, 0) | substitute_row(aes, x.s1230, 1) | substitute_row(aes, x.s2301, 2) |
            substitute_row(aes, x.s3012, 3)) ^
           key;
}

STEP uint4 in_column_order(uint4 x) {
    return DECRYPT ? x.s0321 : x;
}

// `schedule` is that of encryption, in either direction.
STEP uint4 round_key(__constant uint4* schedule, uint round) {
    if (!DECRYPT) return schedule[round];
    const uint4 key = in_column_order(schedule[ROUNDS - round]);
    return round == 0 || round == ROUNDS ? key : unmix_columns(key);
}

// Each work-item takes many blocks, to pay for the tables.
__kernel void probe_aes(__global const uint4* input, __global uint4* output, uint blocks, __constant uint4* schedule) {
    __local uint words[AES_TABLE_WORDS];
    const Aes aes = aes_setup(words);
    if (DECRYPT) invert_tables(words);

    uint4 keys[ROUNDS + 1];
    UNROLLED for (uint round = 0; round <= ROUNDS; ++round) keys[round] = round_key(schedule, round);

    ROLLED for (uint i = get_global_id(0); i < blocks; i += get_global_size(0)) {
        uint4 x = in_column_order(input[i]) ^ keys[0];
        UNROLLED for (uint round = 1; round < ROUNDS; ++round) x = aes_round(aes, x, keys[round]);
        output[i] = in_column_order(last_round(aes, x, keys[ROUNDS]));
    }
}
