#include "support/files.hpp"

#include <fmt/core.h>

#include <array>
#include <cerrno>
#include <fstream>
#include <memory>
#include <random>
#include <system_error>

#include "support/checksum.hpp"
#include "support/error.hpp"
#include "support/os.hpp"

namespace cnocl {
namespace {

namespace fs = std::filesystem;

/// Streams keep no cause of their own, but the call that failed under them has left one in errno.
std::error_code last_cause() {
    return {errno != 0 ? errno : EIO, std::generic_category()};
}

/// How the names of a file's drafts begin. Its own name may be too long to add anything to.
std::string draft_prefix(const fs::path& file) {
    return fmt::format("cnocl-{:016x}-", checksum(file.filename().string()));
}

/// A file beside its destination, which is removed unless it has been moved there.
class Draft {
public:
    Draft(const fs::path& destination, const fs::path& namesake) {
        std::random_device random;
        path_ =
            destination.parent_path() / fmt::format("{}{:08x}{:08x}.tmp", draft_prefix(namesake), random(), random());
    }
    ~Draft() {
        std::error_code ignored;
        fs::remove(path_, ignored);
    }
    Draft(const Draft&) = delete;
    Draft& operator=(const Draft&) = delete;

    [[nodiscard]] const fs::path& path() const { return path_; }

private:
    fs::path path_;
};

using Write = std::function<void(std::FILE*)>;
using OpenFile = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

void write_and_close(OpenFile file, const Write& write) {
    if (file) write(file.get());
    if (!file || std::ferror(file.get()) != 0 || std::fclose(file.release()) != 0)
        throw std::system_error{last_cause()};
}

/// With an empty `model`, the file keeps its own access if it can.
void write_and_move(const fs::path& path, const Write& write, const fs::path& model) {
    // Moving a file over /dev/null or a pipe would destroy it.
    if (fs::is_other(path)) return write_and_close({std::fopen(path.string().c_str(), "wb"), &std::fclose}, write);

    const fs::path destination = fs::weakly_canonical(fs::absolute(path));  // A link stays a link.
    fs::create_directories(destination.parent_path());
    const Draft draft{destination, model.empty() ? destination : fs::weakly_canonical(model)};
    const fs::path like = model.empty() && fs::is_regular_file(destination) ? destination : model;
    OpenFile file{os::create_file(draft.path(), like), &std::fclose};
    if (!model.empty() && !fs::exists(model)) {
        std::error_code has_none;
        fs::permissions(draft.path(), fs::perms::owner_read | fs::perms::owner_write, has_none);
    } else if (!like.empty() && !os::copy_access(file.get(), like) && !model.empty()) {
        throw Error{Status::file_failed,
                    fmt::format("cannot keep the owner and group of {}; run this with sudo", model.string())};
    }
    write_and_close(std::move(file), write);
    os::flush_to_disk(draft.path());
    os::move_file(draft.path(), destination);
}

void replace_or_say_why(const fs::path& path, const Write& write, const fs::path& model) {
    try {
        write_and_move(path, write, model);
    } catch (const std::system_error& error) {
        throw Error{Status::file_failed, fmt::format("cannot write {}: {}", path.string(), error.code().message())};
    }
}

}  // namespace

std::string read_file(const fs::path& path, std::size_t most_bytes) {
    const auto refusal = [&](const std::string& cause) {
        return Error{Status::bad_input, fmt::format("cannot read {}: {}", path.string(), cause)};
    };
    std::error_code ignored;
    if (fs::is_directory(path, ignored)) throw refusal("it is a folder; name a file");
    errno = 0;
    std::ifstream file{path, std::ios::binary};
    if (!file) throw refusal(last_cause().message());

    // In pieces, since a pipe has no size to ask for.
    std::string content;
    std::array<char, 16384> piece{};
    while (file) {
        file.read(piece.data(), piece.size());
        content.append(piece.data(), static_cast<std::size_t>(file.gcount()));
        if (content.size() <= most_bytes) continue;
        constexpr std::size_t mebibyte = std::size_t{1} << 20;
        throw refusal(most_bytes % mebibyte == 0
                          ? fmt::format("it is larger than the limit of {} MiB", most_bytes / mebibyte)
                          : fmt::format("it is larger than the limit of {} bytes", most_bytes));
    }
    if (file.bad()) throw refusal(last_cause().message());
    return content;
}

void replace_file(const fs::path& path, std::string_view content) {
    replace_file_like({}, path, content);
}

void replace_file(const fs::path& path, const Write& write) {
    replace_or_say_why(path, write, {});
}

void replace_file_like(const fs::path& model, const fs::path& path, std::string_view content) {
    const auto write = [&](std::FILE* file) { std::fwrite(content.data(), 1, content.size(), file); };
    replace_or_say_why(path, write, model);
}

void remove_drafts(const fs::path& file) {
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator{file.parent_path(), ignored}) {
        if (entry.path().filename().string().starts_with(draft_prefix(file))) fs::remove(entry.path(), ignored);
    }
}

}  // namespace cnocl
