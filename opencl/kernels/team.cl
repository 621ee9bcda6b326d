// A team is the work-items, or lanes, that share one hash. The including file sets TEAM_LANES.
// Every work-item of the group must reach each call: OpenCL does not promise lock step.

#include "arch/arch.cl"

// Without shuffles, lanes exchange values through a local uint4 array. This is its size for a work-group.
#define TEAM_USES_LOCAL (TEAM_LANES > 1 && !USE_SHUFFLES)
#define EXCHANGE_BLOCKS(group_size) (TEAM_USES_LOCAL ? (group_size) : 1)

typedef struct {
    __local uint4* exchange;  // The team's part of that array.
    uint lane;
} Team;

STEP Team team_join(__local uint4* exchange) {
    const uint lane = get_local_id(0) % TEAM_LANES;
    const Team team = {TEAM_USES_LOCAL ? exchange + (get_local_id(0) - lane) : exchange, lane};
    return team;
}

STEP uint team_hash(void) {
    return get_global_id(0) / TEAM_LANES;
}

STEP Route make_route(Team team, RouteKind kind, uint mask, uint bits) {
    const Route route = {kind, mask, team.lane, (team.lane & ~mask) | (bits & mask)};
    return route;
}

// From the lane whose number differs in the bit `distance`: 1, 2, 4 or 8.
STEP Route across(Team team, uint distance) {
    return make_route(team, ROUTE_ACROSS, distance, ~team.lane);
}

// From the next lane, in rings of 4 or 8 lanes.
STEP Route from_next(Team team, uint ring) {
    return make_route(team, ROUTE_NEXT, ring - 1, team.lane + 1);
}

// From the lane whose number has `bits` under `mask`, and is otherwise the reader's. The mask is 1, 3 or 12.
STEP Route from_lane(Team team, uint mask, uint bits) {
    return make_route(team, ROUTE_PICK, mask, bits);
}

// Makes each lane's writes to global memory visible to the others.
STEP void team_sync(void) {
    if (TEAM_LANES == 1) return;
#if USE_SHUFFLES
    sync_shuffling_lanes();
#else
    barrier(CLK_GLOBAL_MEM_FENCE);
#endif
}

// What the lane at the other end of the route passed as `mine`.
STEP uint team_word(Team team, uint mine, Route route) {
    if (TEAM_LANES == 1) return mine;
#if USE_SHUFFLES
    return shuffle_word(mine, route, TEAM_LANES);
#else
    __local uint* const words = (__local uint*)team.exchange;
    words[team.lane] = mine;
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint theirs = words[route.from];
    barrier(CLK_LOCAL_MEM_FENCE);
    return theirs;
#endif
}

STEP uint4 team_block(Team team, uint4 mine, Route route) {
    if (!TEAM_USES_LOCAL) {
        return (uint4)(team_word(team, mine.s0, route), team_word(team, mine.s1, route),
                       team_word(team, mine.s2, route), team_word(team, mine.s3, route));
    }
    team.exchange[team.lane] = mine;
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint4 theirs = team.exchange[route.from];
    barrier(CLK_LOCAL_MEM_FENCE);
    return theirs;
}
