// Groestl-256 of the 200-byte state. A matrix is eight words, a column in each with row 0 in the low byte.

#include "prelude.cl"
#include "sbox.cl"

// How far each row is shifted: one hex digit per row, row 0 rightmost.
#define GROESTL_SHIFT_P 0x76543210U
#define GROESTL_SHIFT_Q 0x64207531U

// Word i of the padded message.
STEP ulong groestl_message(const ulong* state, uint i) {
    if (i < 25) return state[i];
    return i == 25 ? 0x80UL : i == 31 ? 4UL << 56 : 0UL;
}

// Doubles each byte in GF(2^8).
STEP ulong groestl_double(ulong x) {
    return (x & 0x7F7F7F7F7F7F7F7FUL) << 1 ^ (x >> 7 & 0x0101010101010101UL) * 0x1B;
}

// Moves row (r + k) into row r.
STEP ulong groestl_up(ulong x, uint k) {
    return rotate(x, (ulong)(64 - 8 * k));
}

// Multiplies a column by the circulant matrix (2 2 3 4 5 3 5 7), taking one bit of the matrix entries at a time.
STEP ulong groestl_mix(ulong b) {
    const ulong fours = groestl_up(b, 3) ^ groestl_up(b, 4) ^ groestl_up(b, 6) ^ groestl_up(b, 7);
    const ulong twos = b ^ groestl_up(b, 1) ^ groestl_up(b, 2) ^ groestl_up(b, 5) ^ groestl_up(b, 7);
    const ulong ones = groestl_up(b, 2) ^ groestl_up(b, 4) ^ groestl_up(b, 5) ^ groestl_up(b, 6) ^ groestl_up(b, 7);
    return groestl_double(groestl_double(fours) ^ twos) ^ ones;
}

// The permutation Q if the flag is set, and otherwise P.
STEP void groestl_permute(ulong* a, bool q) {
    const uint shifts = q ? GROESTL_SHIFT_Q : GROESTL_SHIFT_P;
    ROLLED for (uint n = 0; n < 10; ++n) {
        ulong added[8];
        UNROLLED for (uint column = 0; column < 8; ++column) {
            const ulong addend = 16 * column + n;
            added[column] = a[column] ^ (q ? ~(addend << 56) : addend);
        }
        ROLLED for (uint column = 0; column < 8; ++column) {
            ulong b = 0;
            UNROLLED for (uint row = 0; row < 8; ++row) {
                const ulong source = added[(column + (shifts >> (4 * row))) % 8];
                b |= (ulong)AES_SBOX[source >> (8 * row) & 255] << (8 * row);
            }
            a[column] = groestl_mix(b);
        }
    }
}

STEP void groestl256(const ulong* state, ulong* hash) {
    ulong h[8] = {0, 0, 0, 0, 0, 0, 0, 1UL << 48};
    // Each of the four message blocks XORs P(h ^ m) and then Q(m) into h, and the output step XORs in P(h). One loop
    // runs all nine permutations, so that their code is compiled once.
    ROLLED for (uint pass = 0; pass < 9; ++pass) {
        const bool q = pass % 2 == 1;
        ulong a[8];
        ROLLED for (uint i = 0; i < 8; ++i) a[i] = groestl_message(state, 8 * (pass / 2) + i) ^ (q ? 0UL : h[i]);
        groestl_permute(a, q);
        ROLLED for (uint i = 0; i < 8; ++i) h[i] ^= a[i];
    }
    UNROLLED for (uint i = 0; i < 4; ++i) hash[i] = h[4 + i];
}
