#include "cli/setup_files.hpp"

#include <fmt/core.h>

#include <thread>

#include "backend/config/xmrig/setup.hpp"
#include "cli/output.hpp"
#include "support/clock.hpp"
#include "support/file_lock.hpp"
#include "support/files.hpp"
#include "support/os.hpp"

namespace cnocl::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* config_draft = ".cnocl-draft";
constexpr const char* record_draft = ".undo.cnocl-draft";
constexpr const char* lock_ending = ".cnocl-lock";

/// A dead link is there too, and so is what cannot be looked at.
bool is_there(const fs::path& file) {
    std::error_code shows_later;
    return fs::symlink_status(file, shows_later).type() != fs::file_type::not_found;
}

}  // namespace

SetupFiles::SetupFiles(const fs::path& config) : given_{config} {
    std::error_code has_no_path;  // As a pipe has none.
    real_ = fs::weakly_canonical(fs::absolute(config), has_no_path);
    if (has_no_path) real_ = config;
}

fs::path SetupFiles::beside(const char* ending) const {
    fs::path file = fs::path{real_} += ending;
    std::error_code shows_later;
    if (!fs::is_symlink(file, shows_later)) return file;
    throw Error{Status::bad_input,
                fmt::format("{} is a link, and setup would write over its target; remove it", file.string())};
}

SetupFiles::Content SetupFiles::read() const {
    Content content;
    if (is_there(given_)) content.config = read_file(given_, most_document_bytes);
    const bool is_moved = is_there(beside(record_draft)) && !is_there(beside(config_draft));
    const fs::path record = is_moved ? beside(record_draft) : record_file();
    std::error_code has_none;
    if (fs::exists(record, has_none)) content.record = read_file(record, 4 * most_document_bytes);
    return content;
}

RecordedEdit SetupFiles::open(const Content& content) const {
    if (!content.config) throw Error{Status::bad_input, fmt::format("there is no file {}", given_.string())};
    return open_xmrig_config(*content.config, given_.string(), parse_undo_record(content.record));
}

void SetupFiles::settle() const {
    if (fs::exists(beside(config_draft))) {
        fs::remove(beside(record_draft));
        fs::remove(beside(config_draft));
    } else if (fs::exists(beside(record_draft))) {
        os::move_file(beside(record_draft), record_file());
    }
    if (fs::exists(record_file()) && fs::is_empty(record_file())) fs::remove(record_file());
    remove_drafts(real_);
}

// The lock's file is made first and removed last, and so also shows that a run was cut short.
void SetupFiles::with_lock(const std::function<void()>& work) const {
    const fs::path file = beside(lock_ending);
    const Clock::time_point give_up_at = Clock::now() + std::chrono::seconds{30};
    std::optional<os::FileLock> lock{std::in_place, file};
    while (!lock->try_lock() || !fs::exists(file)) {
        if (Clock::now() > give_up_at)
            throw Error{Status::file_failed, fmt::format("another cnocl setup is still writing {}", given_.string())};
        std::this_thread::sleep_for(std::chrono::milliseconds{20});
        lock.emplace(file);
    }
    std::exception_ptr failure;
    try {
        settle();
        try {
            work();
        } catch (...) {
            failure = std::current_exception();
        }
        settle();
        fs::remove(file);
        if (failure) std::rethrow_exception(failure);
    } catch (const std::system_error& error) {
        throw Error{Status::file_failed, fmt::format("cannot write {}: {}", given_.string(), error.code().message())};
    }
}

void SetupFiles::tidy() const {
    std::error_code shows_later;
    if (fs::exists(beside(lock_ending), shows_later)) with_lock([] {});
}

std::optional<fs::path> SetupFiles::save(const Content& before, const Content& after) const {
    if (fs::is_other(given_)) throw Error{Status::bad_input, fmt::format("{} is no plain file", given_.string())};
    std::optional<fs::path> result;
    with_lock([&] {
        if (read() != before) return;
        fs::path backup;
        if (after.config == before.config) {
            replace_file_like(real_, record_file(), after.record);
        } else {
            replace_file_like(real_, beside(config_draft), after.config.value_or("{}\n"));
            replace_file_like(real_, beside(record_draft), after.record);
            if (before.config) backup = back_up(real_, *before.config);
            if (read() != before) return;  // The owner's editor takes no lock, and writing to a disk is slow.
            os::move_file(beside(config_draft), real_);
            if (!after.config) fs::remove(real_);
        }
        result = backup;
    });
    return result;
}

fs::path last_setup_file() {
    return os::data_folder() / "last-setup";
}

}  // namespace cnocl::cli
