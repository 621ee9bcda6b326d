#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "support/utf8_path.hpp"

/// What differs between Linux and Windows.
namespace cnocl::os {

/// The variable's value, unless it is unset or empty.
[[nodiscard]] std::optional<std::string> environment(const char* name);

/// A variable that names a file. A relative path starts from the folder that was current at the first call, since a
/// miner may change to another as it goes into the background.
[[nodiscard]] inline std::optional<std::filesystem::path> file_from_environment(const char* name) {
    std::error_code ignored;
    // Never destroyed, since the log may outlast main().
    static const auto& first_folder = *new std::filesystem::path{std::filesystem::current_path(ignored)};
    const std::optional<std::string> file = environment(name);
    return file ? std::optional{first_folder / utf8_path(*file)} : std::nullopt;
}

/// cnocl's own folders for this user, such as $XDG_CONFIG_HOME/cnocl. They may not exist yet.
[[nodiscard]] std::filesystem::path config_folder();
[[nodiscard]] std::filesystem::path data_folder();
[[nodiscard]] std::filesystem::path cache_folder();

/// Where Linux describes the device at each PCI address: under /sys, or else under the folder that CNOCL_SYSFS names.
[[nodiscard]] inline std::filesystem::path pci_devices_folder() {
    return std::filesystem::path{environment("CNOCL_SYSFS").value_or("/sys")} / "bus/pci/devices";
}

/// Makes the folder if need be and closes it to other users. False if that fails, or if another user owns it.
[[nodiscard]] bool make_private_folder(const std::filesystem::path& folder);

/// Makes a new file and opens it for writing. It is closed to others if there is a `model`, until copy_access() gives
/// it that file's access. Throws std::system_error.
[[nodiscard]] std::FILE* create_file(const std::filesystem::path& file, const std::filesystem::path& model);

/// Gives the open file the model's owner, group and permissions. False if this user may not give it away; then only
/// this user can open it.
[[nodiscard]] bool copy_access(std::FILE* file, const std::filesystem::path& model);

/// Whether the file is this user's own. Under sudo, most are not.
[[nodiscard]] bool owns(const std::filesystem::path& file);

/// Moves a file into the place of another, in one step. Throws std::system_error.
void move_file(const std::filesystem::path& from, const std::filesystem::path& to);

/// Returns once the file's content is on the disk. Throws std::system_error.
void flush_to_disk(const std::filesystem::path& file);

[[nodiscard]] bool stderr_is_terminal();

/// Writes past the C library's buffer and its lock, and ignores failure. It blocks while nobody reads.
void write_to_stderr(std::string_view text) noexcept;

/// From now on, a write by this thread to a pipe that has no reader only fails, and does not end the process.
void ignore_broken_pipes() noexcept;

/// Keeps the number of a closed standard stream from going to the next file that is opened. Writes to it still fail.
void reserve_standard_streams() noexcept;

/// Who and where the user is. What is unknown is empty.
struct Identity {
    std::string user;
    std::string host;
    std::filesystem::path home;
};

[[nodiscard]] Identity identity();

/// The operating system with its version, and the kind of processor.
[[nodiscard]] std::string system_name();

[[nodiscard]] std::uint32_t process_id();

/// Processor time used by all threads of this process.
[[nodiscard]] double process_cpu_seconds();

}  // namespace cnocl::os
