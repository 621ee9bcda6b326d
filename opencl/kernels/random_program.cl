// cn/r's random program. The host compiles it in as PROGRAM_STEPS; until that build is ready, it is interpreted.

#include "batch.cl"

#define OP_MUL 0
#define OP_ADD 1
#define OP_SUB 2
#define OP_ROR 3
#define OP_ROL 4

STEP uint pick(uint4 four, uint index) {
    return index < 2 ? (index == 0 ? four.s0 : four.s1) : (index == 2 ? four.s2 : four.s3);
}

// One instruction on R0 to R3; R4 to R8 are only read. `code` holds op, dst and src, a byte each.
// Choosing among registers, rather than indexing an array, keeps them out of memory.
STEP uint4 execute(uint4 r, uint4 r4_to_r7, uint r8, uint code, uint addend) {
    const uint op = code & 255;
    const uint dst = code >> 8 & 255;
    const uint src = code >> 16;
    const uint x = pick(r, dst);
    const uint y = src == 8 ? r8 : pick(src < 4 ? r : r4_to_r7, src % 4);

    uint z = x ^ y;
    if (op == OP_MUL) z = x * y;
    if (op == OP_ADD) z = x + y + addend;
    if (op == OP_SUB) z = x - y;
    if (op == OP_ROR) z = rotate(x, 0 - y);
    if (op == OP_ROL) z = rotate(x, y);
    return (uint4)(dst == 0 ? z : r.s0, dst == 1 ? z : r.s1, dst == 2 ? z : r.s2, dst == 3 ? z : r.s3);
}

STEP uint4 run_program(__global const Input* input, const Chain* chain) {
    const uint4 r4_to_r7 = (uint4)(as_uint4(chain->a).s02, as_uint4(chain->b).s0, as_uint4(chain->e).s0);
    const uint r8 = as_uint4(chain->e).s2;
    uint4 r = chain->extra;
#define EXECUTE(code, addend) r = execute(r, r4_to_r7, r8, code, addend);
#ifdef PROGRAM_STEPS
    PROGRAM_STEPS
#else
    ROLLED for (uint i = 0; i < input->program_length; ++i) EXECUTE(input->program[i].s0, input->program[i].s1)
#endif
    return r;
}
