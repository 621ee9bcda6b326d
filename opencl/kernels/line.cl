// What one access of cn1 touches: a block, and for base 2 the three others of its 64-byte line.
// Block k of a line lies at the address XOR 16 k. The lanes of a team hold equal shares of the blocks, so that one
// memory request fetches them all.

#include "batch.cl"
#include "pad.cl"
#include "team.cl"

#define HELD_BLOCKS (CN_SHUFFLE ? 4 / TEAM_LANES : 1)

typedef struct {
    ulong2 held[HELD_BLOCKS];
    uint at;
} Line;

// Which block of the line a lane's held[i] is.
STEP uint line_place(Team team, uint i) {
    return i * TEAM_LANES + team.lane;
}

STEP void line_load(Line* line, Pad pad, Team team, uint at) {
    line->at = at;
    UNROLLED for (uint i = 0; i < HELD_BLOCKS; ++i) {
        line->held[i] = as_ulong2(*pad_block(pad, at ^ 16 * line_place(team, i)));
    }
}

STEP ulong2 line_block(const Line* line, Team team, uint k) {
    const uint4 held = as_uint4(line->held[k / TEAM_LANES % HELD_BLOCKS]);
    return as_ulong2(team_block(team, held, from_lane(team, TEAM_LANES - 1, k)));
}

STEP void line_xor_into(Line* line, Team team, uint k, ulong2 value) {
    if (team.lane == k % TEAM_LANES) line->held[k / TEAM_LANES % HELD_BLOCKS] ^= value;
}

// The XOR of blocks 1, 2 and 3.
STEP ulong2 line_neighbours(const Line* line, Team team) {
    ulong2 sum = 0;
    UNROLLED for (uint i = 0; i < HELD_BLOCKS; ++i) {
        if (line_place(team, i) != 0) sum ^= line->held[i];
    }
    UNROLLED for (uint distance = 1; distance < TEAM_LANES; distance *= 2) {
        sum ^= as_ulong2(team_block(team, as_uint4(sum), across(team, distance)));
    }
    return sum;
}

// Stores `first` as block 0 and shuffles the others. No block changes lanes: each goes straight to its new address.
STEP void line_store(const Line* line, Pad pad, Team team, const Chain* chain, ulong2 first) {
    // Choosing among the members themselves would compile to choosing a pointer, which moves the chain from registers
    // to memory. So choose among copies.
    const ulong2 a = chain->a;
    const ulong2 b = chain->b;
    const ulong2 e = chain->e;
    UNROLLED for (uint i = 0; i < HELD_BLOCKS; ++i) {
        const uint place = line_place(team, i);
        const uint from = CN_REVERSE && place % 2 == 1 ? place ^ 2 : place;
        const uint to = from == 0 ? 0 : from % 3 + 1;
        const ulong2 addend = from == 1 ? b : from == 2 ? a : e;
        *pad_block(pad, line->at ^ 16 * to) = as_uint4(from == 0 ? first : line->held[i] + addend);
    }
    team_sync();
}
