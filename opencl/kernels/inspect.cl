// Copies the scratchpad of hash number `begin` into `plain`, in address order. One work-item per block.

#include "batch.cl"
#include "pad.cl"

__kernel void gather_scratchpad(BATCH_PARAMETERS, __global uint4* plain) {
    plain[get_global_id(0)] = *pad_block(PAD_OF(begin), 16 * get_global_id(0));
}
