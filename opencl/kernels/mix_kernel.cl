// How cn1's kernel is declared. The including file sets TEAM_LANES.

#include "batch.cl"

#define MIX_GROUP (WORKSIZE * TEAM_LANES)

// NVIDIA's assembler ignores a register allowance when it is told the group size.
#if REGISTERS == 0
#define MIX_KERNEL KERNEL(MIX_GROUP)
#else
#define MIX_KERNEL __kernel void
#endif
