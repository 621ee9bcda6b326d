// Vector arithmetic, and moves between lanes.

#include "tests/amd/interpreter/arithmetic.hpp"
#include "tests/amd/interpreter/wave.hpp"

namespace cnocl::test::amd {
namespace {

/// One lane's sources.
template <typename Number>
struct Sources {
    Number a, b, c;
};

using W = Sources<Word>;
using F = Sources<float>;
using L = Sources<Wide>;

using LaneLoop = void (*)(const Wave&, const Lanes&, const Lanes&, const Lanes&, Lanes&);

/// With fewer than three sources, c is the result register as it was, which is what v_mac_f32 and its like add to.
Execute lane_by_lane(LaneLoop loop) {
    return [loop](Wave& wave, const Instruction& instruction) {
        std::array<Lanes, 4> space;
        const Lanes& old = wave.vectors.at(instruction.operands[0].index);
        const std::size_t count = instruction.sources();
        loop(wave, wave.read(instruction, 0, space[0]), count > 1 ? wave.read(instruction, 1, space[1]) : old,
             count > 2 ? wave.read(instruction, 2, space[2]) : old, space[3]);
        wave.write(instruction, space[3]);
    };
}

template <typename Function>
Execute integer(Function /*function*/) {
    return lane_by_lane([](const Wave& wave, const Lanes& a, const Lanes& b, const Lanes& c, Lanes& __restrict result) {
        const unsigned lanes = wave.lanes / 32 * 32;  // Shows the compiler that it can take several at a time.
        for (unsigned i = 0; i < lanes; ++i) result[i] = static_cast<Word>(Function{}(W{a[i], b[i], c[i]}));
    });
}

template <typename Function>
Execute real(Function /*function*/) {
    return lane_by_lane([](const Wave& wave, const Lanes& a, const Lanes& b, const Lanes& c, Lanes& __restrict result) {
        const Word kept = wave.flushes_denormals ? 0 : ~Word{0};
        const auto mode = [kept](Word x) { return flush_denormal(x) | (x & kept); };
        const unsigned lanes = wave.lanes / 32 * 32;
        for (unsigned i = 0; i < lanes; ++i) {
            result[i] = mode(as_word(Function{}(F{as_float(mode(a[i])), as_float(mode(b[i])), as_float(mode(c[i]))})));
        }
    });
}

/// c is the carry that comes in, and bit 32 of the function's value the one that goes out.
Execute with_carry(Wide (*function)(L)) {
    return [function](Wave& wave, const Instruction& instruction) {
        std::array<Lanes, 3> space;
        const Lanes& a = wave.read(instruction, 0, space[0]);
        const Lanes& b = wave.read(instruction, 1, space[1]);
        const Wide carries_in = instruction.sources() > 2 ? wave.scalar(instruction.source(2)) : 0;
        Wide carries_out = 0;
        for (unsigned lane = 0; lane < wave.lanes; ++lane) {
            const Wide sum = function({a[lane], b[lane], carries_in >> lane & 1U});
            space[2][lane] = static_cast<Word>(sum);
            carries_out |= (sum >> 32U & 1U) << lane;
        }
        wave.write(instruction, space[2]);
        wave.set_mask(instruction.operands[1].index, carries_out & wave.active());
    };
}

/// A 64-bit result. The compiler never uses the carry of the multiplications, which is left at zero.
Execute wide(Wide (*function)(L)) {
    return [function](Wave& wave, const Instruction& instruction) {
        const Wide active = wave.active();
        for (unsigned lane = 0; lane < wave.lanes; ++lane) {
            if (!has_lane(active, lane)) continue;
            const auto source = [&](std::size_t number) {
                return number < instruction.sources() ? wave.lane_value(instruction.source(number), lane) : 0;
            };
            const Wide result = function({source(0), source(1), source(2)});
            wave.vectors.at(instruction.operands[0].index)[lane] = static_cast<Word>(result);
            wave.vectors.at(instruction.operands[0].index + 1)[lane] = static_cast<Word>(result >> 32U);
        }
        if (instruction.first_source == 2) wave.set_mask(instruction.operands[1].index, 0);
    };
}

Wide joined(W x) {
    return Wide{x.a} << 32U | x.b;
}

/// Each byte of c picks one of the eight bytes of a and b, the sign of one of their halves, 0 or 255.
Word permute_bytes(W x) {
    Word result = 0;
    for (unsigned shift = 0; shift < 32; shift += 8) {
        const Word pick = x.c >> shift & 255U;
        Wide byte = pick == 12 ? 0 : 255;
        if (pick < 8) byte = joined(x) >> (8 * pick) & 255U;
        if (pick >= 8 && pick < 12) byte = 255 * (joined(x) >> (16 * (pick - 8) + 15) & 1U);
        result |= static_cast<Word>(byte) << shift;
    }
    return result;
}

Word dot_product(W x) {
    for (unsigned shift = 0; shift < 32; shift += 8) x.c += (x.a >> shift & 255U) * (x.b >> shift & 255U);
    return x.c;
}

Wide product24(W x) {
    return low_bits(x.a, 24) * low_bits(x.b, 24);
}

std::int64_t signed_product(Wide a, Wide b, Wide bits) {
    return signed_low_bits(a, bits) * signed_low_bits(b, bits);
}

/// A card's estimates may be one unit in the last place off. Here a quarter of them are, chosen by the operand's bits.
float estimate(double exact, float operand) {
    const auto nearest = static_cast<float>(exact);
    if (!std::isnormal(nearest) || nearest == exact || as_word(operand) * 0x9E3779B1U >> 30U != 0) return nearest;
    return std::nextafter(nearest, exact > nearest ? HUGE_VALF : -HUGE_VALF);
}

/// v_mad_f32 rounds the product, and knows no denormals in any mode.
float multiply_add(F x) {
    const auto flushed = [](float value) { return as_float(flush_denormal(as_word(value))); };
    return flushed(flushed(flushed(x.a) * flushed(x.b)) + flushed(x.c));
}

float median(F x) {
    return std::fmax(std::fmin(x.a, x.b), std::fmin(std::fmax(x.a, x.b), x.c));
}

int exponent_of(float x) {
    return std::isfinite(x) && x != 0 ? std::ilogb(x) + 1 : 0;
}

void select(Wave& wave, const Instruction& instruction) {
    std::array<Lanes, 3> space;
    const Lanes& a = wave.read(instruction, 0, space[0]);
    const Lanes& b = wave.read(instruction, 1, space[1]);
    const Wide choice = instruction.sources() > 2 ? wave.scalar(instruction.source(2)) : wave.mask(sgpr::vcc);
    for (unsigned lane = 0; lane < wave.lanes; ++lane) space[2][lane] = has_lane(choice, lane) ? b[lane] : a[lane];
    wave.write(instruction, space[2]);
}

/// Adds the number of set bits that stand for earlier lanes, in a mask of the 32 lanes from `first` on.
Execute count_earlier_lanes(unsigned first) {
    return [first](Wave& wave, const Instruction& instruction) {
        Lanes result{};
        for (unsigned lane = 0; lane < wave.lanes; ++lane) {
            const Wide earlier = low_bits(low_bits(wave.lane_value(instruction.source(0), lane), 32) << first, lane);
            result[lane] = static_cast<Word>(wave.lane_value(instruction.source(1), lane)) +
                           static_cast<Word>(std::popcount(earlier));
        }
        wave.write(instruction, result);
    };
}

void read_lane(Wave& wave, const Instruction& instruction) {
    const Wide lane = instruction.sources() > 1 ? wave.scalar(instruction.source(1))
                                                : static_cast<Wide>(std::countr_zero(wave.active()));
    wave.set_scalar(instruction.operands[0], wave.vectors.at(instruction.source(0).index)[lane % wave.lanes]);
}

void write_lane(Wave& wave, const Instruction& instruction) {
    wave.vectors.at(instruction.operands[0].index)[wave.scalar(instruction.source(1)) % wave.lanes] =
        static_cast<Word>(wave.scalar(instruction.source(0)));
}

void permute_lanes(Wave& wave, const Instruction& instruction) {
    LanePattern pattern{};
    for (unsigned lane = 0; lane < wave.lanes; ++lane) {
        const Wide address = wave.lane_value(instruction.source(0), lane) + static_cast<Wide>(instruction.offset);
        pattern[lane] = static_cast<int>(address / 4 % wave.lanes);
    }
    wave.write(instruction, wave.gather(wave.vectors.at(instruction.source(1).index), pattern));
}

void move(Wave& wave, const Instruction& instruction) {
    Lanes space;
    wave.write(instruction, wave.read(instruction, 0, space));
}

/// A move with m0 added to the numbers of these operands.
Execute move_indexed(unsigned operands) {
    return [operands](Wave& wave, const Instruction& instruction) {
        wave.indexed_operands = operands;
        move(wave, instruction);
        wave.indexed_operands = 0;
    };
}

/// The driver's division is taken on trust: its first step scales nothing, and its last one divides.
void scale_for_division(Wave& wave, const Instruction& instruction) {
    move(wave, instruction);
    wave.set_mask(instruction.operands[1].index, 0);
}

// clang-format off
const std::vector<Operation> vector_operations{
    {"v_mov_b32",          move},
    {"v_movrels_b32",      move_indexed(1)},
    {"v_movreld_b32",      move_indexed(8)},
    {"v_cndmask_b32",      select},
    {"v_readlane_b32 v_readfirstlane_b32", read_lane},
    {"v_writelane_b32",    write_lane},
    {"ds_bpermute_b32",    permute_lanes},
    {"v_mbcnt_lo_u32_b32", count_earlier_lanes(0)},
    {"v_mbcnt_hi_u32_b32", count_earlier_lanes(32)},

    {"v_not_b32",      integer([](W x) { return ~x.a; })},
    {"v_and_b32",      integer([](W x) { return x.a & x.b; })},
    {"v_or_b32",       integer([](W x) { return x.a | x.b; })},
    {"v_xor_b32",      integer([](W x) { return x.a ^ x.b; })},
    {"v_xnor_b32",     integer([](W x) { return ~(x.a ^ x.b); })},
    {"v_or3_b32",      integer([](W x) { return x.a | x.b | x.c; })},
    {"v_xor3_b32",     integer([](W x) { return x.a ^ x.b ^ x.c; })},
    {"v_and_or_b32",   integer([](W x) { return (x.a & x.b) | x.c; })},
    {"v_bfi_b32",      integer([](W x) { return (x.a & x.b) | (~x.a & x.c); })},
    {"v_bfe_u32",      integer([](W x) { return low_bits(x.a >> x.b % 32, x.c % 32); })},
    {"v_bfe_i32",      integer([](W x) { return signed_low_bits(sign_extended(x.a, 32) >> x.b % 32, x.c % 32); })},
    {"v_bfrev_b32",    integer([](W x) { return reverse_bits(x.a); })},
    {"v_ffbh_u32 v_clz_i32_u32", integer([](W x) { return x.a == 0 ? -1 : std::countl_zero(x.a); })},
    {"v_perm_b32",     integer([](W x) { return permute_bytes(x); })},
    {"v_alignbit_b32", integer([](W x) { return joined(x) >> x.c % 32; })},
    {"v_lshl_b32",     integer([](W x) { return x.a << x.b % 32; })},
    {"v_lshr_b32",     integer([](W x) { return x.a >> x.b % 32; })},
    {"v_lshlrev_b32",  integer([](W x) { return x.b << x.a % 32; })},
    {"v_lshrrev_b32",  integer([](W x) { return x.b >> x.a % 32; })},
    {"v_ashrrev_i32",  integer([](W x) { return as_signed(x.b) >> x.a % 32; })},
    {"v_lshl_or_b32",  integer([](W x) { return x.a << x.b % 32 | x.c; })},
    {"v_lshl_add_u32", integer([](W x) { return (x.a << x.b % 32) + x.c; })},
    {"v_add_lshl_u32", integer([](W x) { return (x.a + x.b) << x.c % 32; })},
    {"v_add3_u32",     integer([](W x) { return x.a + x.b + x.c; })},
    {"v_xad_u32",      integer([](W x) { return (x.a ^ x.b) + x.c; })},
    {"v_add_u32 v_add_nc_u32",       integer([](W x) { return x.a + x.b; })},
    {"v_sub_u32 v_sub_nc_u32",       integer([](W x) { return x.a - x.b; })},
    {"v_subrev_u32 v_subrev_nc_u32", integer([](W x) { return x.b - x.a; })},
    {"v_min_u32",        integer([](W x) { return std::min(x.a, x.b); })},
    {"v_max_u32",        integer([](W x) { return std::max(x.a, x.b); })},
    {"v_min_i32",        integer([](W x) { return std::min(as_signed(x.a), as_signed(x.b)); })},
    {"v_max_i32",        integer([](W x) { return std::max(as_signed(x.a), as_signed(x.b)); })},
    {"v_mul_lo_u32",     integer([](W x) { return x.a * x.b; })},
    {"v_mul_hi_u32",     integer([](W x) { return Wide{x.a} * x.b >> 32U; })},
    {"v_mul_hi_i32",     integer([](W x) { return signed_product(x.a, x.b, 32) >> 32U; })},
    {"v_mul_u32_u24",    integer([](W x) { return product24(x); })},
    {"v_mul_hi_u32_u24", integer([](W x) { return product24(x) >> 32U; })},
    {"v_mad_u32_u24",    integer([](W x) { return product24(x) + x.c; })},
    {"v_mul_i32_i24",    integer([](W x) { return signed_product(x.a, x.b, 24); })},
    {"v_mul_hi_i32_i24", integer([](W x) { return signed_product(x.a, x.b, 24) >> 32U; })},
    {"v_mad_i32_i24",    integer([](W x) { return signed_product(x.a, x.b, 24) + x.c; })},
    {"v_dot4_u32_u8",    integer([](W x) { return dot_product(x); })},

    {"v_lshlrev_b16",          integer([](W x) { return low_bits(x.b << x.a % 16, 16); })},
    {"v_lshrrev_b16",          integer([](W x) { return low_bits(x.b, 16) >> x.a % 16; })},
    {"v_ashrrev_i16",          integer([](W x) { return signed_low_bits(x.b, 16) >> x.a % 16 & 0xFFFF; })},
    {"v_add_u16 v_add_nc_u16", integer([](W x) { return low_bits(x.a + x.b, 16); })},
    {"v_sub_u16 v_sub_nc_u16", integer([](W x) { return low_bits(x.a - x.b, 16); })},
    {"v_mul_lo_u16",           integer([](W x) { return low_bits(Wide{x.a} * x.b, 16); })},

    {"v_add_co_u32 v_addc_u32 v_addc_co_u32 v_add_co_ci_u32",
                      with_carry([](L x) { return x.a + x.b + x.c; })},
    {"v_sub_co_u32 v_subb_u32 v_subb_co_u32 v_sub_co_ci_u32",
                      with_carry([](L x) { return x.a - x.b - x.c; })},
    {"v_subrev_co_u32 v_subbrev_u32 v_subbrev_co_u32 v_subrev_co_ci_u32",
                      with_carry([](L x) { return x.b - x.a - x.c; })},

    {"v_lshl_b64",    wide([](L x) { return x.a << x.b % 64; })},
    {"v_lshr_b64",    wide([](L x) { return x.a >> x.b % 64; })},
    {"v_ashr_i64",    wide([](L x) { return static_cast<Wide>(signed_low_bits(x.a, 64) >> x.b % 64); })},
    {"v_lshlrev_b64", wide([](L x) { return x.b << x.a % 64; })},
    {"v_lshrrev_b64", wide([](L x) { return x.b >> x.a % 64; })},
    {"v_ashrrev_i64", wide([](L x) { return static_cast<Wide>(signed_low_bits(x.b, 64) >> x.a % 64); })},
    {"v_mad_u64_u32 v_mad_co_u64_u32", wide([](L x) { return low_bits(x.a, 32) * low_bits(x.b, 32) + x.c; })},
    {"v_mad_i64_i32 v_mad_co_i64_i32", wide([](L x) { return static_cast<Wide>(signed_product(x.a, x.b, 32)) + x.c; })},

    {"v_cvt_f32_i32",       integer([](W x) { return as_word(static_cast<float>(as_signed(x.a))); })},
    {"v_cvt_f32_u32",       integer([](W x) { return as_word(static_cast<float>(x.a)); })},
    {"v_cvt_f32_ubyte0",    integer([](W x) { return as_word(static_cast<float>(x.a & 255U)); })},
    {"v_cvt_f32_ubyte1",    integer([](W x) { return as_word(static_cast<float>(x.a >> 8U & 255U)); })},
    {"v_cvt_f32_ubyte2",    integer([](W x) { return as_word(static_cast<float>(x.a >> 16U & 255U)); })},
    {"v_cvt_f32_ubyte3",    integer([](W x) { return as_word(static_cast<float>(x.a >> 24U)); })},
    {"v_cvt_i32_f32",       integer([](W x) { return saturate<std::int32_t>(as_float(x.a)); })},
    {"v_cvt_u32_f32",       integer([](W x) { return saturate<Word>(as_float(x.a)); })},
    {"v_ldexp_f32",         integer([](W x) { return as_word(std::ldexp(as_float(x.a), as_signed(x.b))); })},
    {"v_frexp_exp_i32_f32", integer([](W x) { return exponent_of(as_float(x.a)); })},

    {"v_add_f32",        real([](F x) { return x.a + x.b; })},
    {"v_sub_f32",        real([](F x) { return x.a - x.b; })},
    {"v_subrev_f32",     real([](F x) { return x.b - x.a; })},
    {"v_mul_f32",        real([](F x) { return x.a * x.b; })},
    {"v_trunc_f32",      real([](F x) { return std::trunc(x.a); })},
    {"v_floor_f32",      real([](F x) { return std::floor(x.a); })},
    {"v_rndne_f32",      real([](F x) { return std::rint(x.a); })},
    {"v_frexp_mant_f32", real([](F x) { return std::ldexp(x.a, -exponent_of(x.a)); })},
    {"v_rsq_f32",        real([](F x) { return estimate(1 / std::sqrt(double{x.a}), x.a); })},
    {"v_sqrt_f32",       real([](F x) { return estimate(std::sqrt(double{x.a}), x.a); })},
    {"v_rcp_f32 v_rcp_iflag_f32", real([](F x) { return estimate(1 / double{x.a}, x.a); })},
    {"v_min_f32 v_min_num_f32",   real([](F x) { return std::fmin(x.a, x.b); })},
    {"v_max_f32 v_max_num_f32",   real([](F x) { return std::fmax(x.a, x.b); })},
    {"v_min3_f32 v_min3_num_f32", real([](F x) { return std::fmin(std::fmin(x.a, x.b), x.c); })},
    {"v_med3_f32 v_med3_num_f32", real([](F x) { return median(x); })},
    {"v_mad_f32 v_mac_f32 v_madak_f32 v_madmk_f32",                 real([](F x) { return multiply_add(x); })},
    {"v_fma_f32 v_fmac_f32 v_fmaak_f32 v_fmamk_f32 v_div_fmas_f32", real([](F x) { return std::fma(x.a, x.b, x.c); })},
    {"v_div_scale_f32",  scale_for_division},
    {"v_div_fixup_f32",  real([](F x) { return x.c / x.b; })},
};

/// With the modifier `clamp`.
const std::vector<Operation> clamping_operations{
    {"v_sub_u32 v_sub_nc_u32", integer([](W x) { return x.a - std::min(x.a, x.b); })},
    {"v_sub_co_u32",           with_carry([](L x) { return x.a < x.b ? Wide{1} << 32U : x.a - x.b; })},
};
// clang-format on

}  // namespace

Execute find_vector_operation(const Instruction& instruction) {
    if (instruction.name == "ds_swizzle_b32" && instruction.pattern) return move;
    return look_up(instruction.clamp ? clamping_operations : vector_operations, instruction.name);
}

}  // namespace cnocl::test::amd
