// Phase cn1 of cn/gpu. A step is one iteration.
//
// Each of 16 lanes owns one word of the 64-byte line (word w of block B is lane 4 B + w) and runs that word's four
// turns as one float4. So a lane reads and writes only its own word, and lanes exchange just ten words an iteration.

#define TEAM_LANES 16

#include "batch.cl"
#include "gpu_cores.cl"
#include "mix_kernel.cl"
#include "pad.cl"
#include "team.cl"

// In 128ths, by block and turn.
__constant uchar GPU_SEEDS[16] = {172, 164, 174, 175, 183, 179, 177, 167, 181, 163, 161, 165, 169, 173, 171, 187};

STEP float team_float(Team team, float mine, Route route) {
    return as_float(team_word(team, as_uint(mine), route));
}

// This lane's word as it is in block 1, 2 or 3. A lane of that very block gets block 0's instead.
STEP float other_block(Team team, float mine, uint block) {
    return team_float(team, mine, from_lane(team, 12, team.lane / 4 == block ? 0 : 4 * block));
}

// This lane's word of Y0 ^ ror(Y1, 8) ^ ror(Y2, 16) ^ ror(Y3, 24), where the rotations turn whole blocks.
STEP uint combine_turns(Team team, uint4 y) {
    const uint spill = y.s1 << 24 ^ y.s2 << 16 ^ y.s3 << 8;
    return y.s0 ^ y.s1 >> 8 ^ y.s2 >> 16 ^ y.s3 >> 24 ^ team_word(team, spill, from_next(team, 4));
}

// Returns the next address.
STEP uint gpu_iteration(Pad pad, Team team, uint at, float4 seeds, float* back) {
    __global uint* const place = (__global uint*)pad_block(pad, at + 16 * (team.lane / 4)) + team.lane % 4;
    const uint word = *place;

    // Call the other three blocks x, y and z, as other_block numbers them. Then the four turns of every block take them
    // in the same orders: xyz, yzx, zxy and zyx.
    const float own = convert_float(as_int(word));
    const float x = other_block(team, own, 1);
    const float y = other_block(team, own, 2);
    const float z = other_block(team, own, 3);
    const float4 turns = run_cores(tuple((float4)own), tuple((float4)(x, y, z, z)), tuple((float4)(y, z, x, y)),
                                   tuple((float4)(z, x, y, x)), seeds, tuple((float4)*back));

    const uint out = combine_turns(team, to_words(turns * FLOAT_BIG));
    *place = word ^ out;

    // First combine the four blocks, word by word, and then the four words.
    float total = (turns.s0 + turns.s1) + (turns.s2 + turns.s3);
    uint next = out;
    UNROLLED for (uint distance = 4; distance <= 8; distance *= 2) {
        total += team_float(team, total, across(team, distance));
        next ^= team_word(team, next, across(team, distance));
    }
    *back = fabs(total) * 0.015625f;
    next ^= (int)(fabs(total) * 16777216.0f);
    UNROLLED for (uint distance = 1; distance <= 2; distance *= 2) next ^=
        team_word(team, next, across(team, distance));
    return next & CN_MASK;
}

MIX_KERNEL cn1_mix(BATCH_PARAMETERS) {
    __local uint4 exchange[EXCHANGE_BLOCKS(MIX_GROUP)];
    const Team team = team_join(exchange);
    const Pad pad = PAD_OF(team_hash());
    __global Slot* const slot = &slots[team_hash()];
    __global float* const saved_back = (__global float*)&slot->chain.extra + team.lane % 4;

    const float4 seeds = convert_float4(vload4(team.lane / 4, GPU_SEEDS)) * 0x1p-7f;
    uint at = begin == 0 ? (uint)slot->h[0] >> 8 & CN_MASK : slot->address;
    float back = begin == 0 ? 0.0f : *saved_back;
    team_sync();

    ROLLED for (uint i = begin; i < end; ++i) at = gpu_iteration(pad, team, at, seeds, &back);

    if (team.lane < 4) *saved_back = back;
    if (team.lane == 0) {
        slot->address = at;
        slot->tally += end - begin;
    }
}
