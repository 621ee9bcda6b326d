// Phase cn1 of the AES-based algorithms: the main loop. A step is one iteration.
// Every lane of a team computes the whole chain; only the memory traffic is divided among them.

#define AES_TABLES MIX_TABLES
#define TEAM_LANES LANES
#define CN_DIVIDE (CN_SHUFFLE && !CN_PROGRAM)

#include "aes.cl"
#include "batch.cl"
#include "line.cl"
#include "mix_kernel.cl"
#include "quirks.cl"
#include "random_program.cl"

STEP void chain_start(Chain* chain, __global const ulong* h) {
    chain->a = vload2(0, h) ^ vload2(2, h);
    chain->b = vload2(1, h) ^ vload2(3, h);
    chain->e = vload2(4, h) ^ vload2(5, h);
    chain->extra = CN_SHUFFLE ? as_uint4(vload2(6, h)) : (uint4)0;
}

// The first access. Returns c.
STEP ulong2 cipher_half(Chain* chain, Pad pad, Team team, Aes aes, uint at) {
    Line line;
    line_load(&line, pad, team, at);
    uint4 x = as_uint4(line_block(&line, team, 0));
    if (CN_FLOAT) x = float_step(x, &chain->extra);

    const uint4 key = as_uint4(chain->a);
    ulong2 c = as_ulong2(CN_TUBE ? tube_round(aes, x, key) : aes_round(aes, x, key));
    if (CN_PROGRAM) c ^= line_neighbours(&line, team);

    const ulong2 y = chain->b ^ c;
    line_store(&line, pad, team, chain, CN_TWEAK ? tweak_byte_11(y) : y);
    return c;
}

// The second access.
STEP void multiply_half(Chain* chain, Pad pad, Team team, ulong2 c, ulong tweak, __global const Input* input) {
    Line line;
    line_load(&line, pad, team, (uint)c.s0 & CN_MASK);

    // The arithmetic needs nothing from the line, so it runs while the line is being loaded.
    const uint4 old = chain->extra;
    ulong2 g = chain->a;
    if (CN_DIVIDE) chain->extra = divide_and_root(c, old.s2);
    if (CN_PROGRAM) {
        chain->extra = run_program(input, chain);
        g ^= as_ulong2(chain->extra.s2301);
    }

    ulong2 d = line_block(&line, team, 0);
    if (CN_DIVIDE) d.s0 ^= upsample(old.s1 ^ old.s2, old.s0);
    if (CN_PROGRAM) d.s0 ^= upsample(old.s2 + old.s3, old.s0 + old.s1);

    ulong2 product = (ulong2)(mul_hi(c.s0, d.s0), c.s0 * d.s0);
    if (CN_DIVIDE) {
        line_xor_into(&line, team, 1, product);
        product ^= line_block(&line, team, 2);
    }
    g += product;

    ulong2 y = g;
    if (CN_TWEAK) y.s1 ^= tweak;
    if (CN_XORLO) y.s1 ^= y.s0;
    line_store(&line, pad, team, chain, y);

    chain->a = g ^ d;
    chain->e = chain->b;
    chain->b = CN_PROGRAM ? c ^ line_neighbours(&line, team) : c;
}

MIX_KERNEL cn1_mix(BATCH_PARAMETERS) {
    __local uint tables[AES_TABLE_WORDS];
    __local uint4 exchange[EXCHANGE_BLOCKS(MIX_GROUP)];
    const Aes aes = aes_setup(tables);
    const Team team = team_join(exchange);
    const Pad pad = PAD_OF(team_hash());
    __global Slot* const slot = &slots[team_hash()];

    const ulong tweak = slot->tweak;
    Chain chain;
    chain_start(&chain, slot->h);
    uint at = (uint)chain.a.s0 & CN_MASK;
    if (begin > 0) {
        chain = slot->chain;
        at = slot->address;
    }

    UNROLL_BY(UNROLL) for (uint i = begin; i < end; ++i) {
        const ulong2 c = cipher_half(&chain, pad, team, aes, at);
        multiply_half(&chain, pad, team, c, tweak, input);
        at = (uint)chain.a.s0 & CN_MASK;
        if (CN_HEAVY) at = division_step(pad, at);
    }

    if (team.lane == 0) {
        slot->chain = chain;
        slot->address = at;
        slot->tally += end - begin;
    }
}
