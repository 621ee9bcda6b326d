// A team is the work-items, or lanes, that share one hash. The including file sets TEAM_LANES.
// Every work-item of the group must reach each call: OpenCL does not promise lock step.

#include "prelude.cl"

// The size of the local uint4 array through which lanes talk, where they have no shuffle instruction.
#define TEAM_USES_BOARD (TEAM_LANES > 1 && HAS_PTX == 0)
#define TEAM_BOARD(group_size) (TEAM_USES_BOARD ? (group_size) : 1)

typedef struct {
    __local uint4* board;  // Lane 0's place.
    uint lane;
} Team;

STEP Team team_join(__local uint4* board) {
    const uint lane = get_local_id(0) % TEAM_LANES;
    const Team team = {TEAM_USES_BOARD ? board + (get_local_id(0) - lane) : board, lane};
    return team;
}

STEP uint team_hash(void) {
    return get_global_id(0) / TEAM_LANES;
}

#if HAS_PTX

// Makes each lane's writes to global memory visible to the others.
STEP void team_sync(void) {
    if (TEAM_LANES > 1) __asm__ volatile("bar.warp.sync 0xFFFFFFFF;" ::: "memory");
}

// What lane `from` passed as `mine`.
STEP uint team_word(Team team, uint mine, uint from) {
    if (TEAM_LANES == 1) return mine;
    uint theirs;
    __asm__ volatile("shfl.sync.idx.b32 %0, %1, %2, %3, 0xFFFFFFFF;"
                     : "=r"(theirs)
                     : "r"(mine), "r"(from), "r"((32 - TEAM_LANES) << 8 | 31));
    return theirs;
}

STEP uint4 team_block(Team team, uint4 mine, uint from) {
    return (uint4)(team_word(team, mine.s0, from), team_word(team, mine.s1, from), team_word(team, mine.s2, from),
                   team_word(team, mine.s3, from));
}

#else

STEP void team_sync(void) {
    if (TEAM_LANES > 1) barrier(CLK_GLOBAL_MEM_FENCE);
}

STEP uint team_word(Team team, uint mine, uint from) {
    if (TEAM_LANES == 1) return mine;
    __local uint* const words = (__local uint*)team.board;
    words[team.lane] = mine;
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint theirs = words[from];
    barrier(CLK_LOCAL_MEM_FENCE);
    return theirs;
}

STEP uint4 team_block(Team team, uint4 mine, uint from) {
    if (TEAM_LANES == 1) return mine;
    team.board[team.lane] = mine;
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint4 theirs = team.board[from];
    barrier(CLK_LOCAL_MEM_FENCE);
    return theirs;
}

#endif
