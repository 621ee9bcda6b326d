#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tests/amd/interpreter/instruction.hpp"
#include "tests/amd/interpreter/memory.hpp"

namespace cnocl::test::amd {

/// What the compiler says that a kernel needs.
struct Resources {
    unsigned vgprs = 0;
    unsigned scratch_bytes = 0;  ///< For each lane.
    unsigned local_bytes = 0;
    unsigned spilled_registers = 0;
    unsigned waves_per_simd = 0;
};

/// Throws Fault if the assembly has no such kernel.
[[nodiscard]] Resources resources_of(std::string_view assembly, const std::string& name);

/// One kernel of a program for the amdhsa target, ready to launch.
struct Kernel {
    /// Puts the program's constant tables into `memory`. Throws Fault, listing them, if any instructions are unknown.
    Kernel(std::string_view assembly, const std::string& name, Memory& memory);

    /// The directive .amdhsa_NAME, or 0 if there is none.
    [[nodiscard]] unsigned setting(std::string_view name) const;

    [[nodiscard]] unsigned wave_lanes() const { return setting("wavefront_size32") != 0 ? 32 : 64; }

    std::string processor;  ///< "gfx803".
    unsigned generation = 0;
    Resources resources;
    std::vector<Instruction> code;

private:
    Symbols settings_;
};

}  // namespace cnocl::test::amd
