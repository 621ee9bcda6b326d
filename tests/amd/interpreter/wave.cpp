#include "tests/amd/interpreter/wave.hpp"

namespace cnocl::test::amd {
namespace {

constexpr Word sign_bit = 0x80000000;

void select_field(Lanes& values, const Operand& operand) {
    const unsigned above = 32 - operand.field.shift - operand.field.bits;
    const unsigned unused = 32 - operand.field.bits;
    if (operand.sign_extend) {
        for (Word& value : values) value = static_cast<Word>(static_cast<std::int32_t>(value << above) >> unused);
    } else {
        for (Word& value : values) value = value << above >> unused;
    }
}

}  // namespace

void Wave::set_mask(unsigned index, Wide value) {
    set_scalar({.kind = Operand::Kind::scalar, .index = index, .words = lanes / 32}, value);
}

Wide Wave::scalar(const Operand& operand) const {
    if (operand.kind == Operand::Kind::constant) return operand.value;
    if (operand.index == sgpr::null) return 0;
    return scalars.at(operand.index) | (operand.words > 1 ? Wide{scalars.at(operand.index + 1)} << 32U : 0);
}

void Wave::set_scalar(const Operand& operand, Wide value) {
    if (operand.index == sgpr::null) return;
    scalars.at(operand.index) = static_cast<Word>(value);
    if (operand.words > 1) scalars.at(operand.index + 1) = static_cast<Word>(value >> 32U);
}

Wide Wave::lane_value(const Operand& operand, unsigned lane) const {
    if (operand.kind != Operand::Kind::vector) return scalar(operand);
    return vectors.at(operand.index)[lane] | (operand.words > 1 ? Wide{vectors.at(operand.index + 1)[lane]} << 32U : 0);
}

unsigned Wave::register_number(const Operand& operand, std::size_t place) const {
    return operand.index + ((indexed_operands >> place & 1U) != 0 ? scalars[sgpr::m0] % 256 : 0);
}

Lanes Wave::gather(const Lanes& values, const LanePattern& pattern) const {
    Lanes result{};
    const Wide present = active();
    for (unsigned lane = 0; lane < lanes; ++lane) {
        const auto from = static_cast<unsigned>(pattern[lane]);
        if (from < lanes && has_lane(present, from)) result[lane] = values[from];
    }
    return result;
}

const Lanes& Wave::read(const Instruction& instruction, std::size_t source, Lanes& space) const {
    const Operand& operand = instruction.source(source);
    const bool changes_sign = operand.absolute || operand.negate;
    if (operand.kind == Operand::Kind::vector) {
        const Lanes& values = vectors.at(register_number(operand, source));
        const bool moves = source == 0 && instruction.pattern;
        if (!moves && !changes_sign && operand.field.bits == 32) return values;
        space = moves ? gather(values, *instruction.pattern) : values;
    } else {
        space.fill(static_cast<Word>(scalar(operand)));
    }
    if (operand.field.bits < 32) select_field(space, operand);
    if (changes_sign) {
        const Word keep = operand.absolute ? ~sign_bit : ~Word{0};
        const Word flip = operand.negate ? sign_bit : 0;
        for (Word& value : space) value = (value & keep) ^ flip;
    }
    return space;
}

/// Without bound_ctrl, DPP leaves alone a lane whose source is missing or inactive.
Wide Wave::written_lanes(const Instruction& instruction) const {
    const Wide present = active();
    Wide written = present & instruction.enabled_lanes;
    if (!instruction.pattern || instruction.missing_lanes_are_zero || instruction.name.starts_with("ds_"))
        return written;
    for (unsigned lane = 0; lane < lanes; ++lane) {
        const auto from = static_cast<unsigned>((*instruction.pattern)[lane]);
        if (from >= lanes || !has_lane(present, from)) written &= ~(Wide{1} << lane);
    }
    return written;
}

void Wave::write(const Instruction& instruction, const Lanes& result) {
    Lanes& target = vectors.at(register_number(instruction.operands[0], 3));
    const Wide written = written_lanes(instruction);
    const auto [shift, bits] = instruction.result_field;
    if (bits == 32 && written == ~Wide{0} >> (most_lanes - lanes)) {
        target = result;
        return;
    }
    const Word field = ~Word{0} >> (32 - bits) << shift;
    const Word kept = instruction.keeps_other_fields ? ~field : 0;
    for (unsigned lane = 0; lane < lanes && written >> lane != 0; ++lane) {
        if (has_lane(written, lane)) target[lane] = (result[lane] << shift & field) | (target[lane] & kept);
    }
}

}  // namespace cnocl::test::amd
