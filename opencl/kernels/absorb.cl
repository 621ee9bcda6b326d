// The start of cn0: blob and nonce into the Keccak state. One step.

#include "batch.cl"
#include "keccak.cl"

// A binary search, since a host that hands over tiny ranges can make a run of every slot.
STEP uint nonce_of(__global const Input* input, uint slot) {
    if (input->runs == 0) return 0;
    __global const Run* run = (__global const Run*)(input + 1);
    ROLLED for (uint left = input->runs; left > 1; left -= left / 2) {
        if (run[left / 2].first_slot <= slot) run += left / 2;
    }
    return run->first_nonce + (slot - run->first_slot);
}

KERNEL(BRIEF_GROUP) cn0_absorb(BATCH_PARAMETERS) {
    const uint hash = get_global_id(0);
    if (hash >= hashes) return;
    if (hash == 0) {
        output->completed = input->batch_id;
        output->count = 0;
    }

    // The nonce is bytes 39 to 42: the top of lane 4 and the bottom of lane 5.
    const ulong nonce = nonce_of(input, hash);
    const ulong nonce_in_4 = nonce << 56;
    const ulong nonce_in_5 = nonce >> 8;

    __global const Blob* const blob =
        input->own_blobs ? (__global const Blob*)(input + 1) + min(hash, input->live_hashes - 1) : &input->blob;

    ulong h[25] = {0};
    h[4] = nonce_in_4;
    h[5] = nonce_in_5;
    ROLLED for (uint block = 0; block < (uint)blob->blocks; ++block) {
        UNROLLED for (uint i = 0; i < 17; ++i) h[i] ^= blob->words[17 * block + i];
        keccak_f(h);
    }

    __global Slot* const slot = &slots[hash];
    UNROLLED for (uint i = 0; i < 25; ++i) slot->h[i] = h[i];
    slot->tweak = h[24] ^ (blob->words[4] | nonce_in_4) >> 24 ^ (blob->words[5] | nonce_in_5) << 40;
    slot->tally = input->batch_id + 1;
}
