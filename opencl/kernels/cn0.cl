// Phase cn0 of the AES-based algorithms: fills the scratchpad. A step is one row of 128 bytes.

#include "absorb.cl"
#include "batch.cl"
#include "rows.cl"

ROW_KERNEL cn0_fill(BATCH_PARAMETERS) {
    ROW_LOCAL_MEMORY;
    const Aes aes = aes_setup(tables);
    const Team team = team_join(exchange);

    // The last work-group may have more teams than hashes. The spare ones must reach every barrier, so they repeat
    // another team's work and write nothing.
    const bool live = team_hash() < hashes;
    const uint hash = live ? team_hash() : 0;
    __global Slot* const slot = &slots[hash];
    const Pad pad = PAD_OF(hash);

    Keys keys;
    expand_key(aes, &keys, state_blocks(slot)[0], state_blocks(slot)[1]);
    Row x;
    EACH_BLOCK(b) x.block[b] = state_blocks(slot)[4 + block_number(team, b)];
    if (CN_HEAVY) stir_and_mix_16_times(aes, team, &keys, &x);
    if (!live) return;
    if (begin > 0) EACH_BLOCK(b) x.block[b] = slot->fill[block_number(team, b)];

    ROLLED for (uint row = begin; row < end; ++row) {
        stir(aes, &keys, &x);
        EACH_BLOCK(b) row_block(pad, team, row, b)[0] = x.block[b];
    }

    EACH_BLOCK(b) slot->fill[block_number(team, b)] = x.block[b];
    if (team.lane == 0) slot->tally += end - begin;
}
