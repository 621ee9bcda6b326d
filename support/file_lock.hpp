#pragma once

#include <filesystem>
#include <memory>

namespace cnocl::os {

/// A lock that one holder at a time can have, among all threads and processes. The system frees it when its holder
/// dies. The file only stands for the lock, and stays empty.
class FileLock {
public:
    enum class Mode {
        exclusive,
        shared,  ///< Keeps out only exclusive holders, so it tests for one without getting in another tester's way.
    };

    /// Makes the file and its folder if need be, and does not lock yet. Throws Error (file_failed).
    explicit FileLock(const std::filesystem::path& file);
    ~FileLock();
    FileLock(const FileLock&) = delete;
    FileLock& operator=(const FileLock&) = delete;

    /// False if another holder has it.
    [[nodiscard]] bool try_lock(Mode mode = Mode::exclusive);

private:
    struct OpenFile;
    std::unique_ptr<OpenFile> file_;
};

}  // namespace cnocl::os
