// The functions of arch.cl in plain OpenCL C.
//
// Two more exist only with USE_SHUFFLES; without it, team.cl goes through local memory:
//   uint shuffle_word(uint word, Route route, uint team_lanes)  returns the `word` of lane `route.from`;
//   void sync_shuffling_lanes(void)  makes each lane's writes to global memory visible to the rest of its team.

// Goes before the declaration of a kernel that shuffles.
#ifndef SHUFFLE_ATTRIBUTES
#define SHUFFLE_ATTRIBUTES
#endif

#ifndef hidden_zero
// Zero, but the compiler cannot know that. So it cannot rewrite a bitselect() that has constant operands as two
// instructions.
STEP uint hidden_zero(void) {
    return (int)get_group_id(0) >> 31;
}
#endif

// The same with USE_BIT_SELECT, and otherwise a plain zero.
STEP uint opaque_zero(void) {
#if USE_BIT_SELECT
    return hidden_zero();
#else
    return 0;
#endif
}

#ifndef and_or
// (x & keep) | set, for constant masks.
STEP uint and_or(uint x, uint keep, uint set) {
    return bitselect(set + opaque_zero(), x, (keep & ~set) + opaque_zero());
}
#endif

#ifndef and_not
// x & ~y. Written with bitselect(), it would merge with a following XOR and take an instruction more on RDNA.
STEP uint and_not(uint x, uint y) {
    return (x & ~y) | (opaque_zero() & y);
}
#endif

#ifndef funnel_shift
// The high word of (high : low) << count, for a constant count of 1 to 31.
STEP uint funnel_shift(uint high, uint low, uint count) {
    return high << count | low >> (32 - count);
}
#endif

#ifndef look_up_byte
// table[stride * (byte number `byte` of word)], for a stride of at most 63.
STEP uint look_up_byte(__local const uint* table, uint stride, uint word, uint byte) {
    return table[(word >> (8 * byte) & 255) * stride];
}
#endif

#ifndef rough_reciprocal
// About 1 / x. Nothing is promised of its accuracy.
STEP float rough_reciprocal(float x) {
    return native_recip(x);
}
#endif

#ifndef tuple
// Returns x, and may ask the compiler to keep its four values in four neighbouring registers.
STEP float4 tuple(float4 x) {
    return x;
}
#endif

#ifndef wide_tuple
// The same for sixteen values.
STEP float16 wide_tuple(float16 x) {
    return x;
}
#endif

#ifndef any_floats
// Four floats of any value, to pad a tuple at no cost.
STEP float4 any_floats(void) {
    return 0.0f;
}
#endif
