#pragma once

#include <cstdint>
#include <map>
#include <string>

/// AMD machine code from clang-19 and libclc-19.
namespace cnocl::test {

/// Whether both are installed. If not, the test program ends as skipped.
[[nodiscard]] bool have_clang();

/// One kernel's figures by clang's names for them: "VGPRs", "ScratchSize", "Occupancy", "VGPRs Spill", ...
using Resources = std::map<std::string, std::uint64_t>;

struct MachineCode {
    std::string assembly;
    std::map<std::string, Resources> kernels;
};

/// Thread-safe. Throws with clang's output if it fails.
[[nodiscard]] MachineCode compile_for(const std::string& target, const std::string& source, const std::string& options,
                                      const std::string& language = "CL1.2");

}  // namespace cnocl::test
