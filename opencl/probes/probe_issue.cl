// Nothing but independent float instructions: 256 in each step.

__kernel void probe_issue(__global float4* sink, uint steps) {
    float4 low = convert_float(get_global_id(0)) + (float4)(0.0f, 1.0f, 2.0f, 3.0f);
    float4 high = low + 4.0f;
    for (uint i = 0; i < steps; ++i) {
#pragma unroll
        for (uint j = 0; j < 32; ++j) {
            low += 0.734375f;
            high *= 1.0000001f;
        }
    }
    if (low.s0 < 0.0f) *sink = low + high;  // Never true, but the compiler must keep the work.
}
