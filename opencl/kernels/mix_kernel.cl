// How cn1's kernel is declared. The including file sets TEAM_LANES.

#include "arch/arch.cl"
#include "batch.cl"

#define MIX_GROUP (WORKSIZE * TEAM_LANES)

// A compiler that is told the group size ignores the register limit that the host passes as an option.
#if REGISTERS == 0
#define MIX_KERNEL SHUFFLE_ATTRIBUTES KERNEL(MIX_GROUP)
#else
#define MIX_KERNEL __kernel void
#endif
