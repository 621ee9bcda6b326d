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
