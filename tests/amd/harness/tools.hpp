#pragma once

#include <filesystem>
#include <string>
#include <vector>

/// Running the outside programs that scripts/compilers.sh fetches.
namespace cnocl::test {

inline constexpr const char* clang_path = "/usr/bin/clang-19";

/// Where that script puts them: CNOCL_TOOLS, or else ~/.cache/cnocl-tools.
[[nodiscard]] std::filesystem::path tools_folder();

/// Runs the program with the words of `options` and then `arguments`, and returns what it printed.
/// Throws, with that text, if it fails.
std::string run_tool(const std::filesystem::path& program, const std::string& options,
                     const std::vector<std::string>& arguments);

}  // namespace cnocl::test
