#pragma once

#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace cnocl {

/// The file's bytes. Throws Error (bad_input) naming the path and cause, also if it has more than `most_bytes`.
[[nodiscard]] std::string read_file(const std::filesystem::path& path, std::size_t most_bytes);

/// Replaces the file in one step, so that no reader and no crash sees part of it, and makes its folder if need be. It
/// keeps its owner, group and permissions where it can. Throws Error (file_failed) and leaves the old file as it was.
void replace_file(const std::filesystem::path& path, std::string_view content);

/// The same for content that `write` puts out piece by piece. If `write` throws, the old file stays too.
void replace_file(const std::filesystem::path& path, const std::function<void(std::FILE*)>& write);

/// The same for secrets: the file has the model's owner, group and permissions from its first byte on, or this throws.
/// If the model does not exist yet, the file is for this user alone.
void replace_file_like(const std::filesystem::path& model, const std::filesystem::path& path, std::string_view content);

/// Removes what killed processes left as they wrote this file, or another like it in its folder. A write that is under
/// way then fails.
void remove_drafts(const std::filesystem::path& file);

}  // namespace cnocl
