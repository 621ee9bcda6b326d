// The final hash, which the state itself chooses. One step.

#include "batch.cl"
#include "blake256.cl"
#include "groestl256.cl"
#include "jh256.cl"
#include "skein512.cl"

KERNEL(BRIEF_GROUP) finalize(BATCH_PARAMETERS) {
    const uint index = get_global_id(0);
    if (index >= hashes) return;

    ulong state[25];
    ulong hash[4];
    for (uint i = 0; i < 25; ++i) state[i] = slots[index].h[i];
    if (CN_GPU) {
        for (uint i = 0; i < 4; ++i) hash[i] = state[i];
    } else if (state[0] % 4 == 0) {
        blake256(state, hash);
    } else if (state[0] % 4 == 1) {
        groestl256(state, hash);
    } else if (state[0] % 4 == 2) {
        jh256(state, hash);
    } else {
        skein512_256(state, hash);
    }

    for (uint i = 0; i < 4; ++i) vstore2(as_uint2(hash[i]), i, results[index].hash);
    results[index].tally = ++slots[index].tally;
}
