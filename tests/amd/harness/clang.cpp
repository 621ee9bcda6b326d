#include "tests/amd/harness/clang.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "support/files.hpp"
#include "tests/amd/harness/tools.hpp"

namespace cnocl::test {
namespace {

std::filesystem::path rocm_libraries() {
    return tools_folder() / "rocm-6.4/lib/amdgcn/bitcode";
}

}  // namespace

bool amd_compiler_installed() {
    return std::filesystem::exists(clang_path) && std::filesystem::exists(rocm_libraries());
}

Program adapted_from_rusticl(Program program) {
    program.source.insert(0, R"(
// rusticl inlines every call.
#define inline inline __attribute__((always_inline))

// ROCm has no sub-group shuffle. This is what rusticl's back end, ACO, makes of one.
#define sub_group_shuffle shuffle_as_aco
#if defined(__GFX6__) || defined(__GFX7__)
uint shuffle_as_aco(uint word, uint lane) __attribute__((unavailable(
    "gfx6 and gfx7 have no ds_bpermute, so ACO spends 1,000 bytes of code on each shuffle; use local memory there")));
#else
static inline uint shuffle_as_aco(uint word, uint lane) { return __builtin_amdgcn_ds_bpermute(4 * lane, word); }
#endif
)");
    return program;
}

std::string compile_for_amd(const std::string& target, const Program& program) {
    const std::string options =
        fmt::format("-cl-std=CL1.2 -O3 -Werror -target amdgcn-amd-amdhsa -mcpu={} -S {}", target, program.options);
    const std::string text =
        fmt::format("// {}\n// Compiler of {}\n{}", options,
                    std::filesystem::last_write_time(clang_path).time_since_epoch().count(), program.source);
    const std::string stem =
        fmt::format("{}/test-home/amd/{}-{:016x}", CNOCL_BINARY_DIR, target, std::hash<std::string>{}(text));
    if (!std::filesystem::exists(stem + ".s")) {
        replace_file(stem + ".cl", text);
        run_tool(clang_path, options,
                 {"--rocm-device-lib-path=" + rocm_libraries().string(), stem + ".cl", "-o", stem + ".s"});
    }
    return read_file(stem + ".s", SIZE_MAX);
}

}  // namespace cnocl::test
