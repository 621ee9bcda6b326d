#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace cnocl::cli {

/// Writes results to standard output now. Throws Error (file_failed) if that fails, or has failed before.
void print_now(std::string_view text = {});

/// Where a command puts the config that it makes.
struct OutputFile {
    std::optional<std::filesystem::path> path;  ///< Else standard output.
    bool force = false;                         ///< A file that exists may be replaced.

    /// Throws Error, and leaves a file that exists as it is, unless `force` is set.
    void write(const std::string& text) const;
};

}  // namespace cnocl::cli
