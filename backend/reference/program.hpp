#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

/// The random program of cn/r.
namespace cnocl::reference {

/// The kernels use these numbers too.
enum class Op : std::uint8_t { mul, add, sub, ror, rol, exclusive_or };

struct Instruction {
    Op op = Op::mul;
    std::uint8_t dst = 0;        ///< R0 to R3.
    std::uint8_t src = 0;        ///< R0 to R8.
    std::uint32_t constant = 0;  ///< Zero unless the op is add.
};

using Program = std::vector<Instruction>;

inline constexpr std::size_t longest_program = 70;

[[nodiscard]] Program generate_program(std::uint64_t height);

}  // namespace cnocl::reference
