#pragma once

#include <filesystem>
#include <optional>
#include <string>

/// What differs between Linux and Windows.
namespace cnocl::os {

/// The variable's value, unless it is unset or empty.
[[nodiscard]] std::optional<std::string> environment(const char* name);

/// cnocl's own folders for this user, such as $XDG_CONFIG_HOME/cnocl. They may not exist yet.
[[nodiscard]] std::filesystem::path config_folder();
[[nodiscard]] std::filesystem::path data_folder();
[[nodiscard]] std::filesystem::path cache_folder();

/// Makes the folder if need be and closes it to other users. False if that fails, or if another user owns it.
[[nodiscard]] bool make_private_folder(const std::filesystem::path& folder);

/// Returns once the file's content is on the disk. Throws std::system_error.
void flush_to_disk(const std::filesystem::path& file);

[[nodiscard]] bool stderr_is_terminal();

/// Processor time used by all threads of this process.
[[nodiscard]] double process_cpu_seconds();

}  // namespace cnocl::os
