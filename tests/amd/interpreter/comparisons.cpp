// The scalar and vector comparisons, whose names are put together from a relation and a type.

#include "backend/core/knob_values.hpp"
#include "tests/amd/interpreter/arithmetic.hpp"
#include "tests/amd/interpreter/wave.hpp"

namespace cnocl::test::amd {
namespace {

/// The outcomes of a comparison, as bits. A relation is a set of them.
enum Outcome : unsigned { less = 1, equal = 2, greater = 4, unordered = 8 };

using Order = unsigned (*)(Wide, Wide);

template <typename Number>
unsigned order(Number a, Number b) {
    return a < b ? less : a == b ? equal : a > b ? greater : unordered;
}

template <typename Integer>
unsigned order_as(Wide a, Wide b) {
    return order(static_cast<Integer>(a), static_cast<Integer>(b));
}

const std::map<std::string_view, Order> types{{"u16", order_as<std::uint16_t>},
                                              {"i16", order_as<std::int16_t>},
                                              {"u32", order_as<std::uint32_t>},
                                              {"i32", order_as<std::int32_t>},
                                              {"u64", order_as<std::uint64_t>},
                                              {"i64", order_as<std::int64_t>},
                                              {"f32", [](Wide a, Wide b) { return order(as_float(a), as_float(b)); }}};

const std::map<std::string_view, unsigned> relations{{"lt", less},
                                                     {"le", less | equal},
                                                     {"eq", equal},
                                                     {"ge", greater | equal},
                                                     {"gt", greater},
                                                     {"lg", less | greater},
                                                     {"ne", less | greater},
                                                     {"nlt", ~less},
                                                     {"nle", ~(less | equal)},
                                                     {"neq", ~equal},
                                                     {"nge", ~(greater | equal)},
                                                     {"ngt", ~greater},
                                                     {"nlg", ~(less | greater)},
                                                     {"o", ~unordered},
                                                     {"u", unordered}};

/// The bits of `classes` stand for two kinds of NaN, and then the kinds of number from -infinity to +infinity.
bool is_in_class(Wide a, Wide classes) {
    const int kind = std::fpclassify(as_float(a));
    if (kind == FP_NAN) return (classes & 3U) != 0;
    const unsigned size = kind == FP_ZERO ? 0 : kind == FP_SUBNORMAL ? 1 : kind == FP_NORMAL ? 2 : 3;
    return (classes >> (std::signbit(as_float(a)) ? 5 - size : 6 + size) & 1U) != 0;
}

using Test = std::function<bool(Wide, Wide)>;

Execute scalar_comparison(const Test& test) {
    return [test](Wave& wave, const Instruction& instruction) {
        wave.scc = test(wave.scalar(instruction.operands.at(0)), wave.scalar(instruction.operands.at(1)));
    };
}

Execute vector_comparison(const Test& test, bool wide, bool sets_exec) {
    return [=](Wave& wave, const Instruction& instruction) {
        std::array<Lanes, 2> space;
        const Lanes& a = wave.read(instruction, 0, space[0]);
        const Lanes& b = wave.read(instruction, 1, space[1]);
        Wide result = 0;
        for (unsigned lane = 0; lane < wave.lanes; ++lane) {
            const Wide left = wide ? wave.lane_value(instruction.source(0), lane) : a[lane];
            const Wide right = wide ? wave.lane_value(instruction.source(1), lane) : b[lane];
            result |= Wide{test(left, right)} << lane;
        }
        result &= wave.active();
        if (instruction.first_source > 0) wave.set_mask(instruction.operands[0].index, result);
        if (sets_exec) wave.set_mask(sgpr::exec, result);
    };
}

}  // namespace

Execute find_comparison(const Instruction& instruction) {
    const std::string& name = instruction.name;
    if (name == "s_bitcmp0_b32") return scalar_comparison([](Wide a, Wide bit) { return (a >> bit % 32 & 1U) == 0; });
    if (name == "s_bitcmp1_b32") return scalar_comparison([](Wide a, Wide bit) { return (a >> bit % 32 & 1U) != 0; });

    const std::vector<std::string_view> parts = split_words(name, "_");  // v_cmpx_lt_u32
    if (parts.size() != 4 || !parts[1].starts_with("cmp") || !types.contains(parts[3])) return nullptr;
    if (name.ends_with("_class_f32")) return vector_comparison(is_in_class, false, parts[1] == "cmpx");
    if (!relations.contains(parts[2])) return nullptr;

    const bool short_constant = parts[1] == "cmpk" && parts[3] == "i32";
    const Test test = [=, compare = types.at(parts[3]), relation = relations.at(parts[2])](Wide a, Wide b) {
        return (compare(a, short_constant ? sign_extended(b, 16) : b) & relation) != 0;
    };
    if (parts[0] == "s") return scalar_comparison(test);
    return vector_comparison(test, parts[3].ends_with("64"), parts[1] == "cmpx");
}

}  // namespace cnocl::test::amd
