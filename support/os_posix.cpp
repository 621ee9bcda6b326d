#include <fcntl.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <system_error>

#include "support/os.hpp"

namespace cnocl::os {
namespace {

namespace fs = std::filesystem;

/// A service often runs without HOME.
fs::path home_folder() {
    if (const auto home = environment("HOME")) return *home;
    passwd entry{};
    passwd* found = nullptr;
    std::array<char, 4096> text{};
    getpwuid_r(geteuid(), &entry, text.data(), text.size(), &found);
    return found != nullptr ? found->pw_dir : "/";
}

/// The XDG specification says to ignore a relative path.
fs::path xdg_folder(const char* variable, const char* under_home) {
    const fs::path chosen = environment(variable).value_or("");
    return (chosen.is_absolute() ? chosen : home_folder() / under_home) / "cnocl";
}

}  // namespace

std::optional<std::string> environment(const char* name) {
    const char* const value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): cnocl never sets a variable.
    if (value == nullptr || *value == '\0') return std::nullopt;
    return value;
}

fs::path config_folder() {
    return xdg_folder("XDG_CONFIG_HOME", ".config");
}

fs::path data_folder() {
    return xdg_folder("XDG_DATA_HOME", ".local/share");
}

fs::path cache_folder() {
    return xdg_folder("XDG_CACHE_HOME", ".cache");
}

bool make_private_folder(const fs::path& folder) {
    std::error_code ignored;
    fs::create_directories(folder.parent_path(), ignored);
    mkdir(folder.c_str(), S_IRWXU);
    struct stat facts {};
    if (stat(folder.c_str(), &facts) != 0 || !S_ISDIR(facts.st_mode) || facts.st_uid != geteuid()) return false;
    return (facts.st_mode & (S_IRWXG | S_IRWXO)) == 0 || chmod(folder.c_str(), facts.st_mode & S_IRWXU) == 0;
}

void flush_to_disk(const fs::path& file) {
    const int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC);
    const int cause = descriptor >= 0 && fsync(descriptor) == 0 ? 0 : errno;
    if (descriptor >= 0) close(descriptor);
    // EINVAL: this file system has no such operation.
    if (cause != 0 && cause != EINVAL) throw std::system_error{cause, std::generic_category()};
}

bool stderr_is_terminal() {
    return isatty(STDERR_FILENO) == 1;
}

void write_to_stderr(std::string_view text) noexcept {
    while (!text.empty()) {
        const ssize_t written = write(STDERR_FILENO, text.data(), text.size());
        if (written < 0 && errno == EINTR) continue;
        if (written <= 0) return;
        text.remove_prefix(static_cast<std::size_t>(written));
    }
}

void ignore_broken_pipes() noexcept {
    sigset_t signals{};
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

void reserve_standard_streams() noexcept {
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);  // It gets the lowest free number.
    }
}

std::uint32_t process_id() {
    return static_cast<std::uint32_t>(getpid());
}

double process_cpu_seconds() {
    timespec used{};
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) * 1e-9;
}

}  // namespace cnocl::os
