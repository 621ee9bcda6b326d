// Shuffles within a sub-group: Intel's extension on Intel's drivers, and Khronos' on rusticl.
// A team must lie within one sub-group, in order. OpenCL does not promise that, so feature_test.cl checks it.

#if USE_SHUFFLES && (ARCH == ARCH_INTEL || ARCH == ARCH_KHRONOS)

#if ARCH == ARCH_INTEL
// The compiler might choose 8, which would split a team of 16.
#define SHUFFLE_ATTRIBUTES __attribute__((intel_reqd_sub_group_size(16)))
#define SUB_GROUP_SHUFFLE intel_sub_group_shuffle
#else
#define SUB_GROUP_SHUFFLE sub_group_shuffle
#endif

STEP uint shuffle_word(uint word, Route route, uint team_lanes) {
    return SUB_GROUP_SHUFFLE(word, get_sub_group_local_id() - route.lane + route.from);
}

STEP void sync_shuffling_lanes(void) {
    sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
}

#endif
