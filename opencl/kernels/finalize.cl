// The final hash, which the state itself chooses, and the sifting of winners. One step.

#include "batch.cl"
#include "blake256.cl"
#include "groestl256.cl"
#include "jh256.cl"
#include "skein512.cl"

// The state's lowest two bits choose. Tested together they become a 2-bit switch, which Oclgrind runs wrongly.
STEP void final_hash(const ulong* state, ulong* hash) {
    const bool odd = state[0] & 1;
    if (state[0] & 2) {
        if (odd) skein512_256(state, hash);
        if (!odd) jh256(state, hash);
    } else {
        if (odd) groestl256(state, hash);
        if (!odd) blake256(state, hash);
    }
}

STEP void report(__global Output* output, uint slot, const ulong* hash, uint room) {
    const uint place = atomic_inc(&output->count);
    if (place >= room) return;  // Only if cn0 never ran to clear the count.
    __global Result* const result = (__global Result*)(output + 1) + place;
    result->slot = slot;
    for (uint i = 0; i < 4; ++i) vstore2(as_uint2(hash[i]), i, result->hash);
}

KERNEL(BRIEF_GROUP) finalize(BATCH_PARAMETERS) {
    const uint index = get_global_id(0);
    if (index >= input->live_hashes) return;

    ulong state[25];
    ulong hash[4];
    for (uint i = 0; i < 25; ++i) state[i] = slots[index].h[i];
    if (CN_GPU) {
        for (uint i = 0; i < 4; ++i) hash[i] = state[i];
    } else {
        final_hash(state, hash);
    }

    if (slots[index].tally++ == input->batch_id + input->steps) atomic_inc(&output->completed);
    if (hash[3] <= input->threshold || index == input->watched[0] || index == input->watched[1] ||
        index == input->watched[2]) {
        report(output, index, hash, hashes);
    }
}
