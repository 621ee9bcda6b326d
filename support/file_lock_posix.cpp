#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "support/error.hpp"
#include "support/file_lock.hpp"

namespace cnocl::os {

struct FileLock::OpenFile {
    int descriptor = -1;
};

FileLock::FileLock(const std::filesystem::path& file) : file_{std::make_unique<OpenFile>()} {
    std::error_code shows_below;
    std::filesystem::create_directories(file.parent_path(), shows_below);
    file_->descriptor = open(file.c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0666);
    if (file_->descriptor >= 0) return;
    throw Error{Status::file_failed,
                fmt::format("cannot write {}: {}", file.string(), std::generic_category().message(errno))};
}

FileLock::~FileLock() {
    close(file_->descriptor);
}

// On a file system that has no locks, everyone gets it.
bool FileLock::try_lock(Mode mode) {
    return flock(file_->descriptor, (mode == Mode::shared ? LOCK_SH : LOCK_EX) | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

}  // namespace cnocl::os
