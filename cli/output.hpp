#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace cnocl::cli {

/// Writes results to standard output now. Throws Error (file_failed) if that fails, or has failed before.
void print_now(std::string_view text = {});

/// Throws Error (bad_input) if the file is a miner's config with pools or a wallet, which no output may replace.
void check_holds_no_wallet(const std::filesystem::path& file);

/// Copies the file's content to FILE.bak, or else FILE.bak2 and so on, with its owner and permissions, and returns that
/// path. The backup of a link lies beside the file itself. No backup is overwritten, and none is made twice.
std::filesystem::path back_up(const std::filesystem::path& file, const std::string& content);

/// Where a command puts the config that it makes.
struct OutputFile {
    std::optional<std::filesystem::path> path;  ///< Else standard output.
    bool force = false;                         ///< A file that exists may be replaced, after a backup.

    /// Throws Error, and leaves a file that exists as it is, unless `force` is set.
    void write(const std::string& text) const;
};

}  // namespace cnocl::cli
