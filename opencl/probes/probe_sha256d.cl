// Double SHA-256 of an 80-byte header, one nonce for each work-item. The host sets SHA_K and SHA_START, the lists of
// round constants and of starting words.

#include "prelude.cl"

__constant uint K[64] = {SHA_K};

typedef struct {
    uint a, b, c, d, e, f, g, h;
} State;

// All that does not depend on the nonce. The host has the same struct.
typedef struct {
    State midstate;     // After the header's first 64 bytes.
    State state;        // After four rounds of the second block, were the nonce zero.
    uint schedule[34];  // For each schedule word, the sum of those of its terms that are fixed.
    uint addends[18];   // Round constant plus schedule word; up to round 6, plus the state word h.
    uint target[8];     // Least significant word first.
} Prepared;

#define ROR(x, bits) rotate(x, 32U - (bits))

STEP uint swap_bytes(uint x) {
    return bitselect(ROR(x, 8), ROR(x, 24), 0x00FF00FFU);
}

STEP uint sigma0(uint x) {
    return ROR(x, 7) ^ ROR(x, 18) ^ x >> 3;
}

STEP uint sigma1(uint x) {
    return ROR(x, 17) ^ ROR(x, 19) ^ x >> 10;
}

// `addend` is h plus the round's constant and schedule word.
STEP State sha_round(State s, uint addend) {
    const uint t1 = addend + bitselect(s.g, s.f, s.e) + (ROR(s.e, 6) ^ ROR(s.e, 11) ^ ROR(s.e, 25));
    const uint t2 = bitselect(s.a, s.b, s.a ^ s.c) + (ROR(s.a, 2) ^ ROR(s.a, 13) ^ ROR(s.a, 22));
    const State next = {t1 + t2, s.a, s.b, s.c, s.d + t1, s.e, s.f, s.g};
    return next;
}

STEP State add_states(State s, State t) {
    const State sum = {s.a + t.a, s.b + t.b, s.c + t.c, s.d + t.d, s.e + t.e, s.f + t.f, s.g + t.g, s.h + t.h};
    return sum;
}

// Puts schedule word `i` in the place of word i - 16.
STEP uint extend(uint* w, uint i) {
    return w[i % 16] += sigma0(w[(i + 1) % 16]) + w[(i + 9) % 16] + sigma1(w[(i + 14) % 16]);
}

// The words in `w` that do not depend on the nonce are zero, so their terms vanish as the loop is unrolled.
STEP State first_hash(__constant Prepared* prepared, uint nonce_word) {
    uint w[16] = {0, 0, 0, nonce_word};
    State s = prepared->state;
    s.a += nonce_word;
    s.e += nonce_word;
    UNROLLED for (uint i = 4; i < 18; ++i) s = sha_round(s, prepared->addends[i] + (i < 7 ? 0 : s.h));
    UNROLLED for (uint i = 18; i < 64; ++i) {
        if (i < 34) w[i % 16] += prepared->schedule[i];
        s = sha_round(s, s.h + K[i] + extend(w, i));
    }
    return add_states(s, prepared->midstate);
}

STEP bool meets_target(State s, __constant uint* target) {
    const uint words[8] = {s.a, s.b, s.c, s.d, s.e, s.f, s.g, s.h};
    bool meets = true;
    UNROLLED for (uint i = 0; i < 8; ++i) {
        const uint word = swap_bytes(words[i]);
        meets = word == target[i] ? meets : word < target[i];
    }
    return meets;
}

// hits[0] counts all hits, and the first `capacity` of them follow it.
__kernel void probe_sha256d(__constant Prepared* prepared, uint first, uint count, __global uint* hits, uint capacity) {
    if (get_global_id(0) >= count) return;
    const uint nonce = first + get_global_id(0);
    const State d = first_hash(prepared, swap_bytes(nonce));

    uint w[16] = {d.a, d.b, d.c, d.d, d.e, d.f, d.g, d.h, 0x80000000, 0, 0, 0, 0, 0, 0, 256};
    const State start = {SHA_START};
    State s = start;
    UNROLLED for (uint i = 0; i < 61; ++i) s = sha_round(s, s.h + K[i] + (i < 16 ? w[i % 16] : extend(w, i)));
    // The last three rounds only move e to h, the most significant word, and that decides nearly every nonce.
    if (swap_bytes(s.e + start.h) > prepared->target[7]) return;
    UNROLLED for (uint i = 61; i < 64; ++i) s = sha_round(s, s.h + K[i] + extend(w, i));
    if (!meets_target(add_states(s, start), prepared->target)) return;

    const uint slot = atomic_inc(hits);
    if (slot < capacity) hits[1 + slot] = nonce;
}
