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

[[nodiscard]] bool stderr_is_terminal();

/// Processor time used by all threads of this process.
[[nodiscard]] double process_cpu_seconds();

}  // namespace cnocl::os
