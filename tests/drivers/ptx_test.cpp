// NVIDIA's path, compiled by clang. Clang copies inline PTX unread, so NVIDIA's assembler then checks it.

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "backend/core/knob_values.hpp"
#include "support/files.hpp"
#include "tests/amd/harness/batch.hpp"
#include "tests/amd/harness/cards.hpp"
#include "tests/amd/harness/tools.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/vectors.hpp"

namespace cnocl::test {
namespace {

constexpr const char* nvptx_library = "/usr/lib/clc/nvptx64--nvidiacl.bc";

std::filesystem::path ptxas() {
    return tools_folder() / "ptxas-12/bin/ptxas";
}

bool have_ptx_tools() {
    using std::filesystem::exists;
    const bool found = exists(clang_path) && exists(nvptx_library) && exists(ptxas());
    if (!found) skip("PTX needs clang-19, libclc-19 and ptxas: run scripts/test --slow");
    return found;
}

Program nvidia_program(std::uint32_t capability, const char* name, Phase phase) {
    const opencl::Description device{.platform_name = "NVIDIA CUDA",
                                     .device_name = "NVIDIA GPU",
                                     .device_type = "GPU",
                                     .vendor_id = 0x10de,
                                     .compute_units = 16,
                                     .global_mem = 8ULL << 30U,
                                     .max_alloc = 2ULL << 30U,
                                     .local_mem = 49152,
                                     .max_work_group_size = 1024,
                                     .exact_division = true,
                                     .nv_compute_capability = capability};
    const Algorithm& algorithm = algorithm_named(name);
    return program_for(device, algorithm, default_settings(device, algorithm), phase);
}

/// Returns the PTX. Throws if it has an instruction that the capability lacks.
std::string compile_to_ptx(const Program& program, std::uint32_t capability) {
    std::string for_clang = fmt::format(
        "-cl-std=CL1.2 -O2 -Werror -Wno-linker-warnings -target nvptx64-nvidia-nvcl -march=sm_{} --cuda-feature=+ptx78 "
        "-S "
        "-Xclang -mlink-builtin-bitcode -Xclang {}",
        capability, nvptx_library);
    // This assembler makes no code for Kepler any more, but still holds the text to the target that it names.
    std::string for_ptxas = fmt::format("-O0 -arch sm_{}", std::max(capability, 50U));
    for (const std::string_view option : split_words(program.options)) {
        constexpr std::string_view nvidia_only = "-cl-nv";
        const bool own = option.starts_with(nvidia_only);
        (own ? for_ptxas : for_clang) += fmt::format(" {}", option.substr(own ? nvidia_only.size() : 0));
    }
    const Scratch folder;
    replace_file(folder / "program.cl", program.source);
    run_tool(clang_path, for_clang, {folder / "program.cl", "-o", folder / "program.ptx"});
    run_tool(ptxas(), for_ptxas, {folder / "program.ptx", "-o", folder / "program.cubin"});
    return read_file(folder / "program.ptx", SIZE_MAX);
}

TEST_SUITE("ptx") {
    TEST_CASE("each NVIDIA generation gets the PTX instructions that it has, and they assemble") {
        if (!have_ptx_tools()) return;
        // From NVIDIA's PTX manual.
        const std::map<std::string, std::uint32_t> first_capability{
            {"shfl.sync", 30}, {"shf.", 32}, {"lop3", 50}, {"dp4a", 61}};
        for (const std::uint32_t capability : {30U, 35U, 52U, 61U, 90U}) {
            std::string ptx;
            for (const Phase phase : {Phase::cn0, Phase::cn1, Phase::cn2}) {
                ptx += compile_to_ptx(nvidia_program(capability, "cn/gpu", phase), capability);
            }
            ptx += compile_to_ptx(nvidia_program(capability, "cn-pico", Phase::cn1), capability);
            for (const auto& instruction : first_capability) {
                INFO(instruction.first, " at capability ", capability);
                CHECK((ptx.find(instruction.first) != std::string::npos) == (capability >= instruction.second));
            }
        }
    }

    TEST_CASE("an instruction that is too new is noticed") {
        if (!have_ptx_tools()) return;
        CHECK_THROWS_WITH(compile_to_ptx(nvidia_program(90, "cn/gpu", Phase::cn1), 35),
                          doctest::Contains{"requires .target sm_50"});
    }
}

}  // namespace
}  // namespace cnocl::test
