#include <fmt/core.h>
#include <windows.h>

#include <system_error>

#include "support/error.hpp"
#include "support/file_lock.hpp"

namespace cnocl::os {

struct FileLock::OpenFile {
    HANDLE handle = INVALID_HANDLE_VALUE;
};

FileLock::FileLock(const std::filesystem::path& file) : file_{std::make_unique<OpenFile>()} {
    std::error_code shows_below;
    std::filesystem::create_directories(file.parent_path(), shows_below);
    file_->handle = CreateFileW(file.c_str(), GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                                nullptr, OPEN_ALWAYS, FILE_ATTRIBUTE_NORMAL, nullptr);
    if (file_->handle != INVALID_HANDLE_VALUE) return;
    const auto cause = static_cast<int>(GetLastError());
    throw Error{Status::file_failed,
                fmt::format("cannot write {}: {}", file.string(), std::system_category().message(cause))};
}

FileLock::~FileLock() {
    CloseHandle(file_->handle);
}

// On a file system that has no locks, everyone gets it.
bool FileLock::try_lock(Mode mode) {
    OVERLAPPED from_the_start{};
    const DWORD flags = LOCKFILE_FAIL_IMMEDIATELY | (mode == Mode::shared ? 0 : LOCKFILE_EXCLUSIVE_LOCK);
    return LockFileEx(file_->handle, flags, 0, 1, 0, &from_the_start) != 0 || GetLastError() != ERROR_LOCK_VIOLATION;
}

}  // namespace cnocl::os
