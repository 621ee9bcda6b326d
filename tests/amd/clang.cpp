#include "tests/amd/clang.hpp"

#include <fmt/format.h>

#include <atomic>
#include <filesystem>
#include <stdexcept>

#include "backend/core/knob_values.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "tests/support/vectors.hpp"

namespace cnocl::test {
namespace {

constexpr const char* clang = "/usr/bin/clang-19";

std::string library_for(const std::string& target) {
    return fmt::format("/usr/lib/clc/{}-amdgcn-mesa-mesa3d.bc", target);
}

/// The remarks read "k.cl:9:1: remark:     LDS Size [bytes/block]: 2048 [-Rpass-analysis=...]".
std::map<std::string, Resources> parse_remarks(const std::string& output) {
    std::map<std::string, Resources> kernels;
    std::string kernel;
    for (const std::string_view line : split_words(output, "\n")) {
        const std::size_t remark = line.find("remark:");
        if (remark == std::string_view::npos) continue;
        const std::vector<std::string_view> fields = split_words(line.substr(remark), ":");
        const std::string name = fmt::format("{}", fmt::join(split_words(split_words(fields.at(1), "[").front()), " "));
        const std::string value{split_words(fields.at(2)).front()};
        if (name == "Function Name") {
            kernel = value;
        } else if (name != "Dynamic Stack") {
            kernels[kernel][name] = std::stoull(value);
        }
    }
    return kernels;
}

}  // namespace

bool have_clang() {
    const bool installed = std::filesystem::exists(clang) && std::filesystem::exists(library_for("gfx1100"));
    if (!installed) skip("AMD machine code needs the packages clang-19 and libclc-19");
    return installed;
}

MachineCode compile_for(const std::string& target, const std::string& source, const std::string& options,
                        const std::string& language) {
    static std::atomic<int> count;
    const std::string stem = fmt::format("{}/test-home/amd/{}-{}", CNOCL_BINARY_DIR, target, count++);
    replace_file(stem + ".cl", source);
    const std::string flags = fmt::format(
        "-cl-std={} -O3 -Werror -target amdgcn-mesa-mesa3d -mcpu={} -nogpulib -Xclang -mlink-builtin-bitcode "
        "-Xclang {} -Rpass-analysis=kernel-resource-usage -fno-caret-diagnostics -S {}",
        language, target, library_for(target), options);
    std::vector<std::string> arguments{stem + ".cl", "-o", stem + ".s"};
    for (const std::string_view flag : split_words(flags)) arguments.emplace_back(flag);

    os::Child child{clang, arguments};
    if (child.wait(std::chrono::minutes{5}) != 0) throw std::runtime_error{stem + ".cl: " + child.output()};
    return {read_file(stem + ".s", SIZE_MAX), parse_remarks(child.output())};
}

}  // namespace cnocl::test
