#pragma once

#include <array>
#include <span>
#include <vector>

#include "tests/amd/interpreter/counts.hpp"
#include "tests/amd/interpreter/instruction.hpp"
#include "tests/amd/interpreter/memory.hpp"

namespace cnocl::test::amd {

/// One vector register: a word for each lane.
using Lanes = std::array<Word, most_lanes>;

/// In the last word of a buffer descriptor: each lane has memory of its own, as in scratch memory.
inline constexpr Word descriptor_per_lane = 1U << 23U;

[[nodiscard]] inline bool has_lane(Wide mask, unsigned lane) {
    return (mask >> lane & 1U) != 0;
}

/// The state of one wave, and how instructions read and write its registers.
struct Wave {
    enum class Status { running, at_barrier, ended };

    unsigned lanes = most_lanes;
    bool flushes_denormals = false;
    Memory* global = nullptr;
    std::span<std::uint8_t> local;  ///< Its work-group's.
    Buffer scratch;                 ///< An equal share for each lane.
    Counts* counts = nullptr;       ///< Its launch's.

    Status status = Status::running;
    std::size_t next = 0;  ///< The number of the next instruction.
    std::array<Word, 128> scalars{};
    std::vector<Lanes> vectors;
    bool scc = false;
    unsigned indexed_operands = 0;  ///< Bits 0 to 2 for the sources and 3 for the result: m0 is added to their numbers.

    /// A bit for each lane, in one scalar register or two.
    [[nodiscard]] Wide mask(unsigned index) const {
        return lanes == most_lanes ? scalars[index] | Wide{scalars[index + 1]} << 32U : scalars[index];
    }
    [[nodiscard]] Wide active() const { return mask(sgpr::exec); }
    void set_mask(unsigned index, Wide value);

    /// A scalar or constant operand, of one word or two.
    [[nodiscard]] Wide scalar(const Operand& operand) const;
    void set_scalar(const Operand& operand, Wide value);

    /// One lane of any operand, of one word or two.
    [[nodiscard]] Wide lane_value(const Operand& operand, unsigned lane) const;

    /// A 32-bit source of a vector instruction after DPP, SDWA and the sign modifiers. It may be put into `space`.
    [[nodiscard]] const Lanes& read(const Instruction& instruction, std::size_t source, Lanes& space) const;

    /// Writes the active lanes of a vector instruction's 32-bit result.
    void write(const Instruction& instruction, const Lanes& result);

    /// What each lane gets from the lane that the pattern names: zero, if that one is missing or inactive.
    [[nodiscard]] Lanes gather(const Lanes& values, const LanePattern& pattern) const;

private:
    [[nodiscard]] unsigned register_number(const Operand& operand, std::size_t place) const;
    [[nodiscard]] Wide written_lanes(const Instruction& instruction) const;
};

}  // namespace cnocl::test::amd
