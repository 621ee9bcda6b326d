// Inline PTX, for NVIDIA's driver.

#if ARCH == ARCH_NVIDIA

#if USE_SHUFFLES
STEP uint shuffle_word(uint word, Route route, uint team_lanes) {
    const uint segments = (32 - team_lanes) << 8 | 31;  // Splits the warp into teams.
    uint theirs;
    if (route.kind == ROUTE_ACROSS) {
        __asm__ volatile("shfl.sync.bfly.b32 %0, %1, %2, %3, 0xFFFFFFFF;"
                         : "=r"(theirs)
                         : "r"(word), "r"(route.mask), "r"(segments));
    } else {
        __asm__ volatile("shfl.sync.idx.b32 %0, %1, %2, %3, 0xFFFFFFFF;"
                         : "=r"(theirs)
                         : "r"(word), "r"(route.from), "r"(segments));
    }
    return theirs;
}

STEP void sync_shuffling_lanes(void) {
    __asm__ volatile("bar.warp.sync 0xFFFFFFFF;" ::: "memory");
}
#endif

#if USE_BIT_SELECT
// The compiler would spend two instructions, which costs cn/gpu a sixth of its speed.
#define and_or and_or
STEP uint and_or(uint x, uint keep, uint set) {
    uint bits;
    __asm__("lop3.b32 %0, %1, %2, %3, 0xEA;" : "=r"(bits) : "r"(x), "r"(keep), "r"(set));
    return bits;
}

// In this form the compiler merges it with the operation that follows.
#define and_not and_not
STEP uint and_not(uint x, uint y) {
    return x & ~y;
}
#endif

#if USE_FUNNEL_SHIFTS
#define funnel_shift funnel_shift
STEP uint funnel_shift(uint high, uint low, uint count) {
    uint word;
    __asm__("shf.l.wrap.b32 %0, %1, %2, %3;" : "=r"(word) : "r"(low), "r"(high), "r"(count));
    return word;
}
#endif

#if USE_BYTE_DOT
// A dot product of bytes picks the byte, scales it and adds the table's address, all in one instruction.
#define look_up_byte look_up_byte
STEP uint look_up_byte(__local const uint* table, uint stride, uint word, uint byte) {
    uint address;
    uint entry;
    __asm__("dp4a.u32.u32 %0, %1, %2, %3;"
            : "=r"(address)
            : "r"(word), "r"(4 * stride << (8 * byte)), "r"((uint)(size_t)table));
    __asm__ volatile("ld.shared.u32 %0, [%1];" : "=r"(entry) : "r"(address));
    return entry;
}
#endif

#if USE_SHORT_DIVISION
#define rough_reciprocal rough_reciprocal
STEP float rough_reciprocal(float x) {
    float inverse;
    __asm__("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(x));
    return inverse;
}
#endif

#endif
