#include <fcntl.h>
#include <pwd.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <system_error>

#include "support/os.hpp"

namespace cnocl::os {
namespace {

namespace fs = std::filesystem;

/// The XDG specification says to ignore a relative path.
fs::path xdg_folder(const char* variable, const char* under_home) {
    const fs::path chosen = environment(variable).value_or("");
    if (chosen.is_absolute()) return chosen / "cnocl";
    const std::optional<std::string> home = environment("HOME");
    return (home ? fs::path{*home} : identity().home) / under_home / "cnocl";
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

std::FILE* create_file(const fs::path& file, const fs::path& model) {
    const int descriptor = open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, model.empty() ? 0666 : 0400);
    std::FILE* const stream = descriptor < 0 ? nullptr : fdopen(descriptor, "wb");
    if (stream == nullptr) throw std::system_error{errno, std::generic_category()};
    return stream;
}

bool copy_access(std::FILE* file, const fs::path& model) {
    constexpr const char* access_list = "system.posix_acl_access";
    const int descriptor = fileno(file);
    struct stat wanted {};
    struct stat given {};
    if (stat(model.c_str(), &wanted) != 0 || fstat(descriptor, &given) != 0) return false;
    std::array<char, 4096> list{};
    const ssize_t bytes = getxattr(model.c_str(), access_list, list.data(), list.size());

    // An owner cannot give a file to a foreign group. That is no loss if the group had the same access as others.
    const bool group_matters = bytes > 0 || (wanted.st_mode & S_IRWXG) >> 3U != (wanted.st_mode & S_IRWXO);
    const bool has_same_access = given.st_uid == wanted.st_uid && (given.st_gid == wanted.st_gid || !group_matters);
    if (fchown(descriptor, wanted.st_uid, wanted.st_gid) != 0 && !has_same_access) {
        fchmod(descriptor, S_IRUSR | S_IWUSR);
        return false;
    }

    // These fail on a file system that has no permissions, where there are none to keep.
    if (bytes > 0) fsetxattr(descriptor, access_list, list.data(), static_cast<std::size_t>(bytes), 0);
    if (bytes <= 0) fremovexattr(descriptor, access_list);  // The folder may have handed one down.
    fchmod(descriptor, wanted.st_mode & ALLPERMS);
    return true;
}

bool owns(const fs::path& file) {
    struct stat facts {};
    return stat(file.c_str(), &facts) == 0 && facts.st_uid == geteuid();
}

void move_file(const fs::path& from, const fs::path& to) {
    fs::rename(from, to);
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

// A service often runs without HOME.
Identity identity() {
    passwd entry{};
    passwd* found = nullptr;
    std::array<char, 4096> text{};
    getpwuid_r(geteuid(), &entry, text.data(), text.size(), &found);
    utsname system{};
    uname(&system);
    return {found != nullptr ? found->pw_name : environment("USER").value_or(""), system.nodename,
            environment("HOME").value_or(found != nullptr ? found->pw_dir : "/")};
}

std::string system_name() {
    std::string distribution;
    std::ifstream release{"/etc/os-release"};
    for (std::string line; std::getline(release, line);) {
        if (line.starts_with("PRETTY_NAME=")) distribution = line.substr(line.find('=') + 1) + ", ";
    }
    std::erase(distribution, '"');
    utsname system{};
    uname(&system);
    return distribution + system.sysname + " " + system.release + ", " + system.machine;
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
