// Phase cn2: folds the scratchpad into the state, then permutes the state.

#include "batch.cl"
#include "keccak.cl"
#include "rows.cl"

#define ROWS (CN_PAD_BYTES / 128)
#define FOLD_MIXES (CN_HEAVY || CN_GPU)
#define FOLD_STEPS (FOLD_MIXES ? 2 * ROWS : ROWS)

STEP void load_keys_and_text(Aes aes, Team team, Keys* keys, Row* text, __global Slot* slot) {
    if (CN2_KEY_FIRST) {
        // A workaround for one old compiler: the key is loaded in 64-bit words, before the text.
        const ulong2 low = (ulong2)(slot->h[4], slot->h[5]);
        const ulong2 high = (ulong2)(slot->h[6], slot->h[7]);
        expand_key(aes, keys, as_uint4(low), as_uint4(high));
        EACH_BLOCK(b) text->block[b] = state_blocks(slot)[4 + block_number(team, b)];
        return;
    }
    EACH_BLOCK(b) text->block[b] = state_blocks(slot)[4 + block_number(team, b)];
    const uint8 key = vload8(1, (__global const uint*)slot->h);
    expand_key(aes, keys, key.lo, key.hi);
}

STEP void fold_stored(Aes aes, Team team, const Keys* keys, Pad pad, Row* x, uint begin, uint end) {
    // Each row is loaded one step ahead, so that the encryption hides the memory's latency.
    Row next;
    EACH_BLOCK(b) next.block[b] = *row_block(pad, team, begin % STORED_ROWS, b);
    ROLLED for (uint step = begin; step < end; ++step) {
        xor_row(x, &next);
        EACH_BLOCK(b) next.block[b] = *row_block(pad, team, (step + 1) % STORED_ROWS, b);
        stir(aes, keys, x);
        if (FOLD_MIXES) mix_row(team, x);
    }
}

// cn1 never touches the second half of cn-pico's scratchpad. So cn0 need not store it: its rows are computed here,
// starting from the last row that cn0 wrote.
STEP void fold_regenerated(Aes aes, Team team, const Keys* keys, __global Slot* slot, Row* x, uint rows) {
    Keys fill_keys;
    expand_key(aes, &fill_keys, state_blocks(slot)[0], state_blocks(slot)[1]);
    Row row;
    EACH_BLOCK(b) row.block[b] = slot->fill[block_number(team, b)];
    ROLLED for (uint i = 0; i < rows; ++i) {
        stir(aes, &fill_keys, &row);
        xor_row(x, &row);
        stir(aes, keys, x);
    }
    EACH_BLOCK(b) slot->fill[block_number(team, b)] = row.block[b];
}

// A step is one row of 128 bytes. Between launches, the running row is kept in the state.
ROW_KERNEL cn2_fold(BATCH_PARAMETERS) {
    ROW_LOCAL_MEMORY;
    const Aes aes = aes_setup(tables);
    const Team team = team_join(exchange);

    // The last work-group may have more teams than hashes. The spare ones must reach every barrier, so they repeat
    // another team's work and write nothing.
    const bool live = team_hash() < hashes;
    const uint hash = live ? team_hash() : hashes - 1;
    __global Slot* const slot = &slots[hash];

    Keys keys;
    Row x;
    load_keys_and_text(aes, team, &keys, &x, slot);
    barrier(CLK_GLOBAL_MEM_FENCE);  // Spare teams must read the slot before its own team writes to it.

    const uint stored_end = REGENERATE ? clamp((uint)STORED_ROWS, begin, end) : end;
    fold_stored(aes, team, &keys, PAD_OF(hash), &x, begin, stored_end);
    if (FOLD_MIXES && end == FOLD_STEPS) stir_and_mix_16_times(aes, team, &keys, &x);
    if (!live) return;
    if (REGENERATE && stored_end < end) fold_regenerated(aes, team, &keys, slot, &x, end - stored_end);

    EACH_BLOCK(b) state_blocks(slot)[4 + block_number(team, b)] = x.block[b];
    if (team.lane == 0) slot->tally += end - begin;
}

// One step.
KERNEL(BRIEF_GROUP) cn2_permute(BATCH_PARAMETERS) {
    if (get_global_id(0) >= hashes) return;
    __global Slot* const slot = &slots[get_global_id(0)];
    ulong h[25];
    UNROLLED for (uint i = 0; i < 25; ++i) h[i] = slot->h[i];
    keccak_f(h);
    UNROLLED for (uint i = 0; i < 25; ++i) slot->h[i] = h[i];
    slot->tally += 1;
}
