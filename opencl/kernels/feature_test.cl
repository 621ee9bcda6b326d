// Shows on the device that the features in use work. Each work-item writes whether its share of the checks passed.

#define TEAM_LANES 16

#include "float_math.cl"
#include "team.cl"

// backend/engine/stream/feature_test.cpp has the same two numbers.
#define TEST_GROUP 64
#define DIVISORS_PER_ITEM 32

STEP uint test_word(uint item) {
    return (item + 1) * 0x9E3779B1;
}

STEP uint route_errors(Team team, Route route) {
    const uint item = get_global_id(0);
    return team_word(team, test_word(item), route) != test_word(item - team.lane + route.from);
}

// Every route that the kernels take.
STEP uint shuffle_errors(Team team) {
    uint errors = route_errors(team, from_next(team, 4)) + route_errors(team, from_next(team, 8));
    UNROLLED for (uint i = 0; i < 4; ++i) {
        errors += route_errors(team, across(team, 1 << i)) + route_errors(team, from_lane(team, 1, i)) +
                  route_errors(team, from_lane(team, 3, i)) + route_errors(team, from_lane(team, 12, 4 * i));
    }
    return errors;
}

STEP uint look_up_errors(__local uint* table) {
    for (uint i = get_local_id(0); i < 512; i += TEST_GROUP) table[i] = test_word(i);
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint word = test_word(get_global_id(0));
    uint errors = 0;
    UNROLLED for (uint byte = 0; byte < 4; ++byte) {
        errors += look_up_byte(table + 1, 2, word, byte) != test_word(1 + 2 * (word >> (8 * byte) & 255));
    }
    return errors;
}

STEP uint tuple_errors(void) {
    const float4 x = (float)get_global_id(0) + (float4)(0.0f, 1.0f, 2.0f, 3.0f);
    return any(tuple(x + x) != 2.0f * x);
}

// The proof of divide_short, for the divisors whose significand is the integer B. Let u = 2^-24.
//
// 1. reciprocal_errors shows that the reciprocal errs by at most 1.25 u, and has the same digits at every exponent and
//    sign. So the quotient's digits depend on the significands alone.
// 2. The first estimate then errs by at most 2.25 u, and so does the correction, relative to its own size. Before
//    the last rounding, the quotient is therefore within 5.1 u^2 of the true one.
// 3. Let T be the dividend's significand, doubled if it is below B. Rounding changes at m / 2^24 for odd m, and T / B
//    lies |j| / (2^24 T) > |j| u^2 / 2 from there, relatively, where j = 2^24 T - m B. So it can go wrong only if
//    |j| <= 10, and hard_quotient_errors tries every such dividend.
#define LARGEST_HARD_J 10

STEP uint reciprocal_errors(uint b) {
    const float divisor = (float)b * 0x1p-23f;
    const float inverse = refined_reciprocal(divisor);
    uint errors = !(fabs(fma(-divisor, inverse, 1.0f)) <= 0x1.4p-24f);
    ROLLED for (uint exponent = 1; exponent < 126; ++exponent) {
        const float scaled = as_float(as_uint(divisor) + (exponent << 23));
        const float expected = as_float(as_uint(inverse) - (exponent << 23));
        errors += refined_reciprocal(scaled) != expected || refined_reciprocal(-scaled) != -expected;
    }
    return errors;
}

STEP uint hard_quotient_errors(uint b) {
    // Since m is odd, j ends in as many zero bits as B. Without them, j = -m B modulo `period`.
    const uint zeros = 31 - clz(b & (0 - b));
    const uint period = 0x1000000 >> zeros;
    const uint odd = b >> zeros;
    uint inverse = odd;  // Modulo 2^3, and each step doubles the bits.
    UNROLLED for (uint i = 0; i < 3; ++i) inverse *= 2 - odd * inverse;

    uint errors = 0;
    const int most = LARGEST_HARD_J >> zeros;
    ROLLED for (int j = -most | 1; j <= most; j += 2) {
        ROLLED for (uint m = 0x1000000 + ((0 - j * inverse) & (period - 1)); m < 0x2000000; m += period) {
            const uint t = (uint)(((ulong)m * odd + j) >> (24 - zeros));
            const bool is_a_float = t < 0x1000000 || t % 2 == 0;
            const float expected = (float)((j > 0 ? m + 1 : m - 1) / 2) * 0x1p-23f;
            errors += is_a_float && divide_short((float)t, (float)b) != expected;
        }
    }
    return errors;
}

// 2^18 work-items cover all 2^23 significands. Neighbours get those that end alike, and so have equally much to do.
STEP uint division_errors(void) {
    const uint item = get_global_id(0);
    uint errors = 0;
    ROLLED for (uint i = 0; i < DIVISORS_PER_ITEM; ++i) {
        const uint b = 0xFFFFFF - (item * DIVISORS_PER_ITEM + i);
        errors += reciprocal_errors(b) + hard_quotient_errors(b);
    }
    return errors;
}

SHUFFLE_ATTRIBUTES __kernel __attribute__((reqd_work_group_size(TEST_GROUP, 1, 1))) void test_features(
    __global uint* passed) {
    __local uint table[512];
    __local uint4 exchange[EXCHANGE_BLOCKS(TEST_GROUP)];
    uint errors = 0;
    if (USE_SHUFFLES) errors += shuffle_errors(team_join(exchange));
    if (USE_BYTE_DOT) errors += look_up_errors(table);
    if (USE_REGISTER_TUPLES) errors += tuple_errors();
    if (USE_SHORT_DIVISION) errors += division_errors();
    passed[get_global_id(0)] = errors == 0;
}
