#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

/// An interpreter for the assembly text that clang writes for AMD's gfx6 to gfx12. It knows the instructions that our
/// kernels compile to and refuses all others. It has no clock: it checks neither waits nor hazards.
namespace cnocl::test::amd {

using Word = std::uint32_t;
using Wide = std::uint64_t;

inline constexpr unsigned most_lanes = 64;

/// The code cannot be loaded, or did what a card would not allow.
struct Fault : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// The numbers of the scalar registers that have names.
namespace sgpr {
inline constexpr unsigned flat_scratch = 104;
inline constexpr unsigned vcc = 106;
inline constexpr unsigned ttmp0 = 108;
inline constexpr unsigned m0 = 124;
inline constexpr unsigned null = 125;
inline constexpr unsigned exec = 126;
}  // namespace sgpr

/// The byte or half of a register that an SDWA instruction selects.
struct Field {
    unsigned shift = 0;
    unsigned bits = 32;
};

struct Operand {
    enum class Kind { constant, scalar, vector };

    Kind kind = Kind::constant;
    unsigned index = 0;  ///< The first register.
    unsigned words = 1;
    Wide value = 0;  ///< Of a constant. For a label, the number of its instruction.
    Field field;
    bool sign_extend = false;
    bool absolute = false;
    bool negate = false;
};

/// The lane that each lane reads from, or -1 for none.
using LanePattern = std::array<int, most_lanes>;

struct Wave;
struct Instruction;
using Execute = std::function<void(Wave&, const Instruction&)>;

struct Instruction {
    std::string text;  ///< As clang wrote it.
    std::string name;  ///< Without the suffix for its encoding.
    std::vector<Operand> operands;
    std::size_t first_source = 1;  ///< The operands before it are results.

    std::int64_t offset = 0;
    std::int64_t second_offset = 0;  ///< Of a local memory access to two addresses.
    Field result_field;
    bool keeps_other_fields = false;
    bool clamp = false;
    std::optional<LanePattern> pattern;  ///< Of DPP and ds_swizzle.
    bool missing_lanes_are_zero = false;
    Wide enabled_lanes = ~Wide{0};  ///< DPP's row and bank masks.

    Execute execute;
    std::vector<Instruction> partner;  ///< The second half of a dual-issued pair, if this is the first.

    [[nodiscard]] const Operand& source(std::size_t number) const { return operands.at(first_source + number); }
    [[nodiscard]] std::size_t sources() const { return operands.size() - first_source; }
};

/// What labels and constant tables stand for.
using Symbols = std::map<std::string, Wide, std::less<>>;

/// One line of assembly, for the generation gfx6 to gfx12. Throws Fault for a name, operand or modifier that is
/// unknown.
[[nodiscard]] Instruction decode(std::string_view line, const Symbols& symbols, unsigned generation);

/// Each gives an empty function for an instruction that is not of its kind.
[[nodiscard]] Execute find_scalar_operation(const Instruction& instruction);
[[nodiscard]] Execute find_vector_operation(const Instruction& instruction);
[[nodiscard]] Execute find_comparison(const Instruction& instruction);
[[nodiscard]] Execute find_memory_operation(const Instruction& instruction, unsigned generation);

/// The lanes that a modifier of DPP (`row_ror`, `4`) or ds_swizzle (`offset`, `swizzle(SWAP,4)`) names, if it is one.
[[nodiscard]] std::optional<LanePattern> lane_pattern(std::string_view key, std::string_view value);

/// A decimal or hexadecimal number, which may be negative. Throws Fault for other text.
[[nodiscard]] std::int64_t parse_number(std::string_view text);

[[nodiscard]] inline bool contains(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

/// A row of a table of operations. Generations name the same operation differently, so it lists all of its names.
struct Operation {
    std::string_view names;
    Execute execute;
};

[[nodiscard]] Execute look_up(const std::vector<Operation>& table, std::string_view name);

}  // namespace cnocl::test::amd
