// Scalar arithmetic and control flow.

#include "tests/amd/interpreter/arithmetic.hpp"
#include "tests/amd/interpreter/wave.hpp"

namespace cnocl::test::amd {
namespace {

/// What a scalar operation may use, and the condition code that it may change.
struct Inputs {
    Wide a, b;
    Wide old;  ///< The result register as it was.
    bool& scc;
};

using In = const Inputs&;

Execute plain(Wide (*function)(In)) {
    return [function](Wave& wave, const Instruction& instruction) {
        const Operand& result = instruction.operands.at(0);
        const auto source = [&](std::size_t number) -> Wide {
            if (number >= instruction.sources()) return 0;
            const Operand& operand = instruction.source(number);
            return low_bits(wave.scalar(operand), 32 * std::max(operand.words, result.words));
        };
        wave.set_scalar(result, function({source(0), source(1), wave.scalar(result), wave.scc}));
    };
}

/// The condition code tells whether any bit of the result is set.
Execute logic(Wide (*function)(In)) {
    return [execute = plain(function)](Wave& wave, const Instruction& instruction) {
        execute(wave, instruction);
        wave.scc = wave.scalar(instruction.operands[0]) != 0;
    };
}

Wide set_carry(In in, Wide result) {
    in.scc = result >> 32U != 0;
    return result;
}

Wide add_signed(In in, Wide a, std::int64_t b) {
    const std::int64_t sum = as_signed(a) + b;
    in.scc = sum != static_cast<std::int32_t>(sum);
    return static_cast<Wide>(sum);
}

Wide choose(In in, bool first) {
    in.scc = first;
    return first ? in.a : in.b;
}

/// Saves the mask of active lanes, and makes a new one from the source and the old one.
Execute save_exec(Wide (*function)(Wide, Wide)) {
    return [function](Wave& wave, const Instruction& instruction) {
        const Wide old = wave.active();
        wave.set_mask(sgpr::exec, function(wave.scalar(instruction.source(0)), old));
        wave.set_scalar(instruction.operands[0], old);
        wave.scc = wave.active() != 0;
    };
}

Execute branch(bool (*taken)(const Wave&)) {
    return [taken](Wave& wave, const Instruction& instruction) {
        if (taken(wave)) wave.next = instruction.operands.at(0).value;
    };
}

void start_indexing(Wave& wave, const Instruction& instruction) {
    wave.scalars[sgpr::m0] = static_cast<Word>(wave.scalar(instruction.operands.at(0)));
    wave.indexed_operands = static_cast<unsigned>(instruction.operands.at(1).value);
}

// clang-format off
const std::vector<Operation> scalar_operations{
    {"s_mov_b32 s_mov_b64",         plain([](In in) { return in.a; })},
    {"s_movk_i32 s_sext_i32_i16",   plain([](In in) { return sign_extended(in.a, 16); })},
    {"s_brev_b32",                  plain([](In in) { return Wide{reverse_bits(in.a)}; })},
    {"s_cselect_b32 s_cselect_b64", plain([](In in) { return in.scc ? in.a : in.b; })},
    {"s_bitset0_b32",               plain([](In in) { return in.old & ~(Wide{1} << in.a % 32); })},
    {"s_bitset1_b32",               plain([](In in) { return in.old | Wide{1} << in.a % 32; })},
    {"s_getpc_b64",                 plain([](In) { return Wide{0}; })},

    {"s_add_u32 s_add_co_u32",      plain([](In in) { return set_carry(in, in.a + in.b); })},
    {"s_sub_u32 s_sub_co_u32",      plain([](In in) { return set_carry(in, in.a - in.b); })},
    {"s_addc_u32 s_add_co_ci_u32",  plain([](In in) { return set_carry(in, in.a + in.b + Wide{in.scc}); })},
    {"s_subb_u32 s_sub_co_ci_u32",  plain([](In in) { return set_carry(in, in.a - in.b - Wide{in.scc}); })},
    {"s_add_i32 s_add_co_i32",      plain([](In in) { return add_signed(in, in.a, signed_low_bits(in.b, 32)); })},
    {"s_sub_i32 s_sub_co_i32",      plain([](In in) { return add_signed(in, in.a, -signed_low_bits(in.b, 32)); })},
    {"s_addk_i32 s_addk_co_i32",    plain([](In in) { return add_signed(in, in.old, signed_low_bits(in.a, 16)); })},
    {"s_add_nc_u64",                plain([](In in) { return in.a + in.b; })},
    {"s_sub_nc_u64",                plain([](In in) { return in.a - in.b; })},
    {"s_mul_i32 s_mul_u64",         plain([](In in) { return in.a * in.b; })},
    {"s_mulk_i32",                  plain([](In in) { return in.old * sign_extended(in.a, 16); })},
    {"s_mul_hi_u32",                plain([](In in) { return in.a * in.b >> 32U; })},
    {"s_min_u32",                   plain([](In in) { return choose(in, in.a < in.b); })},
    {"s_max_u32",                   plain([](In in) { return choose(in, in.a > in.b); })},

    {"s_cvt_f32_u32",               plain([](In in) { return Wide{as_word(static_cast<float>(in.a))}; })},
    {"s_cvt_u32_f32",               plain([](In in) { return Wide{saturate<Word>(as_float(in.a))}; })},
    {"s_mul_f32",                   plain([](In in) { return Wide{as_word(as_float(in.a) * as_float(in.b))}; })},
    {"v_s_rcp_f32",                 plain([](In in) { return Wide{as_word(1 / as_float(in.a))}; })},

    {"s_not_b32 s_not_b64",         logic([](In in) { return ~in.a; })},
    {"s_and_b32 s_and_b64",         logic([](In in) { return in.a & in.b; })},
    {"s_or_b32 s_or_b64",           logic([](In in) { return in.a | in.b; })},
    {"s_xor_b32 s_xor_b64",         logic([](In in) { return in.a ^ in.b; })},
    {"s_xnor_b32 s_xnor_b64",       logic([](In in) { return ~(in.a ^ in.b); })},
    {"s_andn2_b32 s_andn2_b64 s_and_not1_b32", logic([](In in) { return in.a & ~in.b; })},
    {"s_orn2_b32 s_orn2_b64 s_or_not1_b32",    logic([](In in) { return in.a | ~in.b; })},
    {"s_lshl_b32",                  logic([](In in) { return in.a << in.b % 32; })},
    {"s_lshl_b64",                  logic([](In in) { return in.a << in.b % 64; })},
    {"s_lshr_b32",                  logic([](In in) { return in.a >> in.b % 32; })},
    {"s_lshr_b64",                  logic([](In in) { return in.a >> in.b % 64; })},
    {"s_ashr_i32",                  logic([](In in) { return sign_extended(in.a, 32) >> in.b % 32; })},
    {"s_bfe_u32",                   logic([](In in) { return low_bits(in.a >> in.b % 32, in.b >> 16U & 127U); })},
    {"s_bcnt1_i32_b32 s_bcnt1_i32_b64", logic([](In in) { return static_cast<Wide>(std::popcount(in.a)); })},

    {"s_and_saveexec_b32 s_and_saveexec_b64", save_exec([](Wide a, Wide exec) { return a & exec; })},
    {"s_or_saveexec_b32 s_or_saveexec_b64",   save_exec([](Wide a, Wide exec) { return a | exec; })},
    {"s_andn2_saveexec_b32 s_andn2_saveexec_b64 s_and_not1_saveexec_b32",
                                              save_exec([](Wide a, Wide exec) { return a & ~exec; })},

    {"s_branch",                    branch([](const Wave&) { return true; })},
    {"s_cbranch_scc0",              branch([](const Wave& wave) { return !wave.scc; })},
    {"s_cbranch_scc1",              branch([](const Wave& wave) { return wave.scc; })},
    {"s_cbranch_vccz",              branch([](const Wave& wave) { return wave.mask(sgpr::vcc) == 0; })},
    {"s_cbranch_vccnz",             branch([](const Wave& wave) { return wave.mask(sgpr::vcc) != 0; })},
    {"s_cbranch_execz",             branch([](const Wave& wave) { return wave.active() == 0; })},
    {"s_cbranch_execnz",            branch([](const Wave& wave) { return wave.active() != 0; })},

    {"s_set_gpr_idx_on",            start_indexing},
    {"s_set_gpr_idx_off",           [](Wave& wave, const Instruction&) { wave.indexed_operands = 0; }},
    {"s_barrier s_barrier_wait",    [](Wave& wave, const Instruction&) { wave.status = Wave::Status::at_barrier; }},
    {"s_endpgm",                    [](Wave& wave, const Instruction&) { wave.status = Wave::Status::ended; }},
};
// clang-format on

}  // namespace

Execute find_scalar_operation(const Instruction& instruction) {
    return look_up(scalar_operations, instruction.name);
}

}  // namespace cnocl::test::amd
