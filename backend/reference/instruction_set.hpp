#pragma once

namespace cnocl::reference {

/// What the hash is compiled for, slowest first. Each includes those before it. Only `plain` runs on every processor;
/// the others are x86-64's.
enum class InstructionSet { plain, aes, avx2, avx512 };

/// The last that this processor and its operating system support.
[[nodiscard]] InstructionSet best_instruction_set();

}  // namespace cnocl::reference
