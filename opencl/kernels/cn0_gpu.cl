// Phase cn0 of cn/gpu: fills the scratchpad with independent 512-byte pieces. A step is one piece for each lane.

#include "absorb.cl"
#include "batch.cl"
#include "keccak.cl"
#include "pad.cl"

// The host sets FILL_LANES, and GPU_FILL_HASHES for each work-group.
#define FILL_GROUP (GPU_FILL_HASHES * FILL_LANES)

STEP void fill_piece(Pad pad, __global const Slot* slot, uint piece) {
    ulong h[25];
    UNROLLED for (uint i = 0; i < 25; ++i) h[i] = slot->h[i];
    h[0] ^= piece;

    // Three permutations give 10, 11 and 11 blocks.
    uint at = 512 * piece;
    ROLLED for (uint part = 0; part < 3; ++part) {
        keccak_f(h);
        UNROLLED for (uint i = 0; i < 11; ++i) {
            if (part == 0 && i == 10) break;
            *pad_block(pad, at) = as_uint4((ulong2)(h[2 * i], h[2 * i + 1]));
            at += 16;
        }
    }
}

KERNEL(FILL_GROUP) cn0_fill(BATCH_PARAMETERS) {
    // A compiler that sees the whole work-group on one hash needs no registers for each work-item's view of the slot.
    const uint hash = GPU_FILL_HASHES == 1 ? get_group_id(0) : get_global_id(0) / FILL_LANES;
    const uint lane = get_global_id(0) % FILL_LANES;
    if (hash >= hashes) return;
    const Pad pad = PAD_OF(hash);

    const uint last = min(FILL_LANES * end, CN_STORED_BYTES / 512U);
    ROLLED for (uint piece = FILL_LANES * begin + lane; piece < last; piece += FILL_LANES) {
        fill_piece(pad, &slots[hash], piece);
    }
    if (lane == 0) slots[hash].tally += end - begin;
}
