#pragma once

#include <string>

#include "tests/amd/harness/batch.hpp"

/// AMD machine code from clang 19 with ROCm's built-in functions, which is how ROCm itself compiles.
namespace cnocl::test {

[[nodiscard]] bool amd_compiler_installed();

/// A program for rusticl, with what clang needs to stand in for that driver's compiler.
[[nodiscard]] Program adapted_from_rusticl(Program program);

/// The assembly text. It is kept in the build folder, so each program is compiled once for each target.
/// Throws with clang's output if that fails.
[[nodiscard]] std::string compile_for_amd(const std::string& target, const Program& program);

}  // namespace cnocl::test
