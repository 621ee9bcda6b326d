// The 64-bit built-ins. Each work-item takes three operands and gives four results.

__kernel void probe_int64(__global const ulong* operands, __global ulong* results, uint count) {
    const uint item = get_global_id(0);
    if (item >= count) return;
    const ulong a = operands[3 * item];
    const ulong b = operands[3 * item + 1];
    const ulong c = operands[3 * item + 2];
    results[4 * item] = as_ulong(mul_hi(as_long(a), as_long(b)));
    results[4 * item + 1] = mul_hi(a, b);
    results[4 * item + 2] = as_ulong(mad_sat(as_long(a), as_long(b), as_long(c)));
    results[4 * item + 3] = mad_sat(a, b, c);
}
