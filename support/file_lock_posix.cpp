#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "support/error.hpp"
#include "support/file_lock.hpp"

namespace cnocl::os {

struct FileLock::OpenFile {
    int descriptor = -1;
    void* mapping = MAP_FAILED;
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
    if (file_->mapping != MAP_FAILED) munmap(file_->mapping, 1);
    if (file_->descriptor >= 0) close(file_->descriptor);
}

// On a file system that has no locks, everyone gets it.
bool FileLock::try_lock(Mode mode) {
    if (file_->descriptor < 0) return true;
    if (flock(file_->descriptor, (mode == Mode::shared ? LOCK_SH : LOCK_EX) | LOCK_NB) != 0)
        return errno != EWOULDBLOCK;

    // A forked child would inherit the descriptor, and keep the lock after this process has ended. So the file is held
    // open by a mapping instead, which can be kept from children.
    file_->mapping = mmap(nullptr, 1, PROT_NONE, MAP_SHARED, file_->descriptor, 0);
    if (file_->mapping != MAP_FAILED && madvise(file_->mapping, 1, MADV_DONTFORK) == 0) {
        close(std::exchange(file_->descriptor, -1));
    }
    return true;
}

}  // namespace cnocl::os
