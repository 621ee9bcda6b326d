// The steps that only some of the AES-based algorithms add to cn1.

#include "aes.cl"
#include "float_math.cl"
#include "integer_math.cl"
#include "pad.cl"

// Base 1: three bits of byte 11 choose which of its bits 4 and 5 to flip.
STEP ulong2 tweak_byte_11(ulong2 block) {
    const uint byte = (uint)block.s1 >> 24;
    const uint choice = (byte & 1) | (byte >> 3 & 6);
    block.s1 ^= (0x13110301U >> 4 * choice & 3) << 28;
    return block;
}

// Base 2: the next quotient and root, in words 0 to 2.
STEP uint4 divide_and_root(ulong2 c, uint root) {
    const uint2 quotient = divide_by_large(c.s1, ((uint)c.s0 + 2 * root) | 0x80000001);
    return (uint4)(quotient, sqrt33(c.s0 + as_ulong(quotient)), 0);
}

// cn/ccx.
STEP uint4 float_step(uint4 x, uint4* floats) {
    const float4 f = as_float4(*floats);
    const float4 t = convert_float4(as_int4(x)) + f;
    *floats = as_uint4(f + wrap((t * t) * t));
    return x ^ to_words(wrap(f) * FLOAT_BIG);
}

// cn-heavy/tube: each finished word is fed back before the next is computed.
STEP uint4 tube_round(Aes aes, uint4 x, uint4 key) {
    uint4 z = ~x;
    z.s0 ^= key.s0 ^= aes_column(aes, z.s0, z.s1, z.s2, z.s3);
    z.s1 ^= key.s1 ^= aes_column(aes, z.s1, z.s2, z.s3, z.s0);
    z.s2 ^= key.s2 ^= aes_column(aes, z.s2, z.s3, z.s0, z.s1);
    key.s3 ^= aes_column(aes, z.s3, z.s0, z.s1, z.s2);
    return key;
}

// cn-heavy: a third access, which gives the next address.
STEP uint division_step(Pad pad, uint at) {
    const uint4 block = *pad_block(pad, at);
    const ulong n = as_ulong(block.s01);
    const ulong z = divide_signed(as_long(n), as_int(block.s2 | 5));
    *pad_block(pad, at) = (uint4)(as_uint2(n ^ z), block.s23);
    return ((CN_INVERT ? ~block.s2 : block.s2) ^ (uint)z) & CN_MASK;
}
