// Scratchpad addressing. Only this file knows the layout.

#include "prelude.cl"

#define LAYOUT_CONTIGUOUS 0
#define LAYOUT_STRIDED 1
#define LAYOUT_CHUNKED 2

// One hash's scratchpad.
typedef struct {
    __global uchar* first;  // Its block 0.
    uint stride;            // Strided: the number of scratchpads in its buffer.
} Pad;

STEP Pad pad_in(__global uchar* buffer, uint position, uint neighbours) {
    ulong offset = (ulong)position * CN_STORED_BYTES;
    if (STRIDED_INDEX == LAYOUT_STRIDED) offset = position * 16;
    if (STRIDED_INDEX == LAYOUT_CHUNKED) {
        const uint within = position % CHUNK_HASHES;
        offset = (ulong)(position - within) * CN_STORED_BYTES + within * CHUNK_BYTES;
    }
    const Pad pad = {buffer + offset, neighbours};
    return pad;
}

STEP Pad pad_among(__global uchar* pads0, __global uchar* pads1, __global uchar* pads2, __global uchar* pads3,
                   uint buffer_hashes, uint hashes, uint hash) {
    const uint buffer = hash / buffer_hashes;
    const uint before = buffer * buffer_hashes;
    return pad_in(buffer < 2 ? (buffer == 0 ? pads0 : pads1) : (buffer == 2 ? pads2 : pads3), hash - before,
                  min(buffer_hashes, hashes - before));
}

// For use in a kernel that has BATCH_PARAMETERS.
#define PAD_OF(hash) pad_among(pads0, pads1, pads2, pads3, buffer_hashes, hashes, hash)

// The block at byte offset `at`, a multiple of 16.
STEP __global uint4* pad_block(Pad pad, uint at) {
    ulong offset = at;
    if (STRIDED_INDEX == LAYOUT_STRIDED) offset = (ulong)at * pad.stride;
    if (STRIDED_INDEX == LAYOUT_CHUNKED) offset = (at - at % CHUNK_BYTES) * CHUNK_HASHES + at % CHUNK_BYTES;
    return (__global uint4*)(pad.first + offset);
}
