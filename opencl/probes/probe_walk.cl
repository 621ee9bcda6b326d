// The memory traffic of cn1 with nothing else: each work-item reads and rewrites blocks of its own area, and each
// address depends on the block before.

__kernel void probe_walk(__global uint4* areas, uint area_blocks, uint chains, uint steps) {
    const uint chain = get_global_id(0);
    if (chain >= chains) return;
    __global uint4* const area = areas + (ulong)chain * area_blocks;
    uint x = chain;
    for (uint i = 0; i < steps; ++i) {
        __global uint4* const place = area + mul_hi(x, area_blocks);
        const uint4 block = *place;
        x = (rotate(x, 13U) + block.s0 + i) * 0x9E3779B1U;
        *place = block + x;
    }
}
