// Phase cn2: folds the scratchpad into the state, then permutes the state.

#include "batch.cl"
#include "keccak.cl"
#include "rows.cl"

#define ROWS (CN_PAD_BYTES / 128)
#define FOLD_MIXES (CN_HEAVY || CN_GPU)
#define FOLD_STEPS (FOLD_MIXES ? 2 * ROWS : ROWS)

STEP uint4 load_keys_and_text(Aes aes, Keys* keys, __global Slot* slot, uint lane) {
    __global const uint4* const blocks = state_blocks(slot);
    if (CN2_KEY_FIRST) {
        // A workaround for one old compiler: the key is loaded in 64-bit words, before the text.
        const ulong2 low = (ulong2)(slot->h[4], slot->h[5]);
        const ulong2 high = (ulong2)(slot->h[6], slot->h[7]);
        expand_key(aes, keys, as_uint4(low), as_uint4(high));
        return blocks[4 + lane];
    }
    const uint4 text = blocks[4 + lane];
    const uint8 key = vload8(1, (__global const uint*)slot->h);
    expand_key(aes, keys, key.lo, key.hi);
    return text;
}

STEP uint4 fold_stored(Aes aes, Team team, const Keys* keys, Pad pad, uint4 x, uint begin, uint end) {
    // Each row is loaded one step ahead, so that the encryption hides the memory's latency.
    uint4 next = *row_block(pad, team, begin % STORED_ROWS);
    ROLLED for (uint step = begin; step < end; ++step) {
        x ^= next;
        next = *row_block(pad, team, (step + 1) % STORED_ROWS);
        x = stir(aes, keys, x);
        if (FOLD_MIXES) x = mix_row(team, x);
    }
    return x;
}

// cn1 never touches the second half of cn-pico's scratchpad. So cn0 need not store it: its rows are computed here,
// starting from the last row that cn0 wrote.
STEP uint4 fold_regenerated(Aes aes, const Keys* keys, __global Slot* slot, uint lane, uint4 x, uint rows) {
    Keys fill_keys;
    expand_key(aes, &fill_keys, state_blocks(slot)[0], state_blocks(slot)[1]);
    uint4 row = slot->fill[lane];
    ROLLED for (uint i = 0; i < rows; ++i) {
        row = stir(aes, &fill_keys, row);
        x = stir(aes, keys, x ^ row);
    }
    slot->fill[lane] = row;
    return x;
}

// A step is one row of 128 bytes. Between launches, the running row is kept in the state.
ROW_KERNEL cn2_fold(BATCH_PARAMETERS) {
    __local uint tables[AES_TABLE_WORDS];
    __local uint4 exchange[EXCHANGE_BLOCKS(ROW_GROUP)];
    const Aes aes = aes_setup(tables);
    const Team team = team_join(exchange);

    // The last work-group may have more teams than hashes. The spare ones must reach every barrier, so they repeat
    // another team's work and write nothing.
    const bool live = team_hash() < hashes;
    const uint hash = live ? team_hash() : hashes - 1;
    __global Slot* const slot = &slots[hash];

    Keys keys;
    uint4 x = load_keys_and_text(aes, &keys, slot, team.lane);
    barrier(CLK_GLOBAL_MEM_FENCE);  // Spare teams must read the slot before its own team writes to it.

    const uint stored_end = REGENERATE ? clamp((uint)STORED_ROWS, begin, end) : end;
    x = fold_stored(aes, team, &keys, PAD_OF(hash), x, begin, stored_end);
    if (FOLD_MIXES && end == FOLD_STEPS) x = stir_and_mix_16_times(aes, team, &keys, x);
    if (!live) return;
    if (REGENERATE && stored_end < end) x = fold_regenerated(aes, &keys, slot, team.lane, x, end - stored_end);

    state_blocks(slot)[4 + team.lane] = x;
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
