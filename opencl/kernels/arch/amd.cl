// Clang's built-ins for AMD's GPUs: ROCm, AMD's Windows driver with its LC compiler, and Mesa's Clover.
// The host sets AMD_GENERATION, the number that follows "gfx": 6 for Tahiti, 12 for RDNA 4.

#if ARCH == ARCH_AMD

// Every launch has one dimension. LLVM 17 sees that portable.cl's zero is 0 or -1, and turns each use into a select.
#define hidden_zero hidden_zero
STEP uint hidden_zero(void) {
    return get_group_id(1);
}

#if USE_SHUFFLES
// These are macros because the built-ins take only literal patterns.

// Each lane reads lane (own & keep) ^ flip, within 32 lanes.
#define SWIZZLE(word, keep, flip) ((uint)__builtin_amdgcn_ds_swizzle(word, (keep) | (flip) << 10))

// Data-parallel primitives read within a row of 16 lanes, as an operand of another instruction. They came with gfx8.
#define DPP(word, control) ((uint)__builtin_amdgcn_update_dpp(0, (int)(word), control, 15, 15, true))
#define DPP_FROM_ABOVE(count) (0x100 + (count))
#define DPP_FROM_BELOW(count) (0x110 + (count))
#define DPP_ROTATE(count) (0x120 + (count))
#define DPP_XOR(bits) (0x160 + (bits))  // From gfx10 on.

// Within each four lanes, lane 0 reads lane a, lane 1 reads lane b, and so on.
#if AMD_GENERATION >= 8
#define QUAD(word, a, b, c, d) DPP(word, a | b << 2 | c << 4 | d << 6)
#else
#define QUAD(word, a, b, c, d) ((uint)__builtin_amdgcn_ds_swizzle(word, 0x8000 | a | b << 2 | c << 4 | d << 6))
#endif

STEP uint shuffle_across(uint word, uint distance) {
    if (distance == 1) return QUAD(word, 1, 0, 3, 2);
    if (distance == 2) return QUAD(word, 2, 3, 0, 1);
#if AMD_GENERATION >= 10
    return distance == 4 ? DPP(word, DPP_XOR(4)) : DPP(word, DPP_XOR(8));
#elif AMD_GENERATION >= 8
    return distance == 4 ? SWIZZLE(word, 31, 4) : DPP(word, DPP_ROTATE(8));
#else
    return distance == 4 ? SWIZZLE(word, 31, 4) : SWIZZLE(word, 31, 8);
#endif
}

// Around a ring of four or eight lanes. No one pattern does eight, so the lanes choose between two.
STEP uint shuffle_next(uint word, Route route) {
    if (route.mask == 3) return QUAD(word, 1, 2, 3, 0);
#if AMD_GENERATION >= 8
    const uint above = DPP(word, DPP_FROM_ABOVE(1));
    const uint first = DPP(word, DPP_FROM_BELOW(7));
    return route.lane % 8 == 7 ? first : above;
#else
    const uint above = QUAD(word, 1, 2, 3, 0);
    const uint first_of_other_four = SWIZZLE(word, 28, 4);
    return route.lane % 4 == 3 ? first_of_other_four : above;
#endif
}

// All lanes run every pattern and then choose, since a pattern reads nothing from a lane that has branched away.
// The compiler drops the patterns that no lane can choose.
STEP uint shuffle_pick(uint word, Route route) {
    uint4 each =
        (uint4)(QUAD(word, 0, 0, 0, 0), QUAD(word, 1, 1, 1, 1), QUAD(word, 2, 2, 2, 2), QUAD(word, 3, 3, 3, 3));
    if (route.mask == 1) each.s01 = (uint2)(QUAD(word, 0, 0, 2, 2), QUAD(word, 1, 1, 3, 3));
    if (route.mask == 12) {
        each = (uint4)(SWIZZLE(word, 19, 0), SWIZZLE(word, 19, 4), SWIZZLE(word, 19, 8), SWIZZLE(word, 19, 12));
    }
    const uint index = (route.from & route.mask) / (route.mask == 12 ? 4 : 1);
    return index == 0 ? each.s0 : index == 1 ? each.s1 : index == 2 ? each.s2 : each.s3;
}

STEP uint shuffle_word(uint word, Route route, uint team_lanes) {
    if (route.kind == ROUTE_ACROSS) return shuffle_across(word, route.mask);
    return route.kind == ROUTE_NEXT ? shuffle_next(word, route) : shuffle_pick(word, route);
}

// A wave's memory accesses keep their order, so only the compiler must be told.
STEP void sync_shuffling_lanes(void) {
    __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "wavefront");
    __builtin_amdgcn_wave_barrier();
}
#endif

#if USE_BYTE_DOT
// A dot product of bytes picks the byte, scales it and adds the table's address, all in one instruction.
#define look_up_byte look_up_byte
STEP uint look_up_byte(__local const uint* table, uint stride, uint word, uint byte) {
    return *(__local const uint*)(size_t)__builtin_amdgcn_udot4(word, 4 * stride << (8 * byte), (uint)(size_t)table,
                                                                false);
}
#endif

#if USE_SHORT_DIVISION
#define rough_reciprocal __builtin_amdgcn_rcpf
#endif

#if USE_REGISTER_TUPLES
// RDNA 3 and 4 issue two operations at once if their operands lie in different register banks, as neighbours do.
#define tuple tuple
STEP float4 tuple(float4 x) {
    __asm__("" : "+v"(x));
    return x;
}

#define wide_tuple wide_tuple
STEP float16 wide_tuple(float16 x) {
    __asm__("" : "+v"(x));
    return x;
}

#define any_floats any_floats
STEP float4 any_floats(void) {
    float4 x;
    __asm__ volatile("" : "=v"(x));
    return x;
}
#endif

#endif
