// What the host and the kernels share. backend/engine/stream/batch_format.hpp is the host's side.

#include "prelude.cl"

// Consecutive nonces, from one slot up to the next run's.
typedef struct {
    uint first_slot;
    uint first_nonce;
} Run;

// Padded for Keccak.
typedef struct {
    ulong words[3 * 17];
    ulong blocks;
} Blob;

typedef struct {
    Blob blob;        // With zeros for the nonce.
    ulong threshold;  // Hashes up to this value are reported, and those of the watched slots.
    uint watched[3];
    uint own_blobs;    // If not 0, a Blob for each live hash follows this struct, and counts instead.
    uint runs;         // Otherwise this many of Run follow it.
    uint live_hashes;  // Further slots only pad the last work-group.
    uint batch_id;     // Each slot's tally starts from this number.
    uint steps;        // What all launches before the final hash should add to a tally.
    uint program_length;
    uint2 program[70];  // cn/r.
} Input;

// The variables of cn1, kept from one launch to the next.
typedef struct {
    ulong2 a, b, e;
    uint4 extra;  // Base 2: quotient and root. cn/r: R0 to R3. cn/ccx and cn/gpu: four floats.
} Chain;

// One hash in flight.
typedef struct {
    ulong h[25];    // The Keccak state.
    ulong tweak;    // Base 1.
    uint4 fill[8];  // The last row that cn0 wrote.
    Chain chain;
    uint address;  // Where cn1 goes on.
    uint tally;    // Every launch adds its steps, so the host notices one that did no work.
} Slot;

typedef struct {
    uint slot;
    uint hash[8];
} Result;

typedef struct {
    uint completed;  // The batch's id plus the number of hashes that ran every step.
    uint count;
} Output;  // The results follow.

// Every kernel takes the same parameters. It does steps `begin` to `end - 1` for each of `hashes` hashes, whose
// scratchpads lie in up to four buffers, `buffer_hashes` in each.
#define BATCH_PARAMETERS                                                                                      \
    __global Slot *slots, __global const Input *input, __global Output *output, __global uchar *pads0,        \
        __global uchar *pads1, __global uchar *pads2, __global uchar *pads3, uint buffer_hashes, uint hashes, \
        uint begin, uint end

#define KERNEL(group_size) __kernel __attribute__((reqd_work_group_size(group_size, 1, 1))) void

// The work-group of kernels that give each hash one work-item and run only briefly.
#define BRIEF_GROUP 32

// The state as 16-byte blocks.
STEP __global uint4* state_blocks(__global Slot* slot) {
    return (__global uint4*)slot->h;
}
