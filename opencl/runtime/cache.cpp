#include "opencl/runtime/cache.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <tuple>
#include <vector>

#include "support/checksum.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/log.hpp"
#include "support/os.hpp"

namespace cnocl::opencl {
namespace {

namespace fs = std::filesystem;

/// An entry is this, then the value. It holds the whole key, so two keys that share a file name are never confused.
std::string preamble(std::string_view key, std::string_view value) {
    return fmt::format("cnocl cache 1 {:016x} {:016x} {:016x}\n{}", key.size(), value.size(), checksum(value), key);
}

void warn_once(std::string_view cause) {
    static std::atomic_flag told;
    if (!told.test_and_set()) log::warning("{}; kernels will be compiled at every start", cause);
}

}  // namespace

Cache::Cache(fs::path folder, std::uintmax_t most_bytes)
    : folder_{std::move(folder)}, most_bytes_{most_bytes}, is_private_{os::make_private_folder(folder_)} {
    if (!is_private_) warn_once(fmt::format("cannot make {} a folder of this user alone", folder_.string()));
}

std::optional<std::string> Cache::load(std::string_view key) const {
    const fs::path path = path_of(key, "bin");
    std::error_code ignored;
    if (!is_private_ || !fs::is_regular_file(path, ignored)) return std::nullopt;
    try {
        const std::string entry = read_file(path, most_bytes_);
        std::string value = entry.substr(std::min(entry.size(), preamble(key, {}).size()));
        if (entry.starts_with(preamble(key, value))) {
            fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
            return value;
        }
        log::info("{} is damaged; compiling that kernel again", path.string());
    } catch (const Error& error) {
        log::debug("{}", error.what());
    }
    return std::nullopt;
}

void Cache::store(std::string_view key, std::string_view value) const {
    std::ignore = write(path_of(key, "bin"), preamble(key, value).append(value));
}

std::optional<fs::path> Cache::keep_log(std::string_view text) const {
    fs::path path = path_of(text, "log");
    if (write(path, text)) return path;
    return std::nullopt;
}

fs::path Cache::path_of(std::string_view key, std::string_view extension) const {
    return folder_ / fmt::format("{:016x}.{}", checksum(key), extension);
}

bool Cache::write(const fs::path& path, std::string_view content) const {
    if (!is_private_ || content.size() > most_bytes_) return false;
    make_room(content.size());
    try {
        replace_file(path, content);
    } catch (const Error& error) {
        warn_once(error.what());
        return false;
    }
    std::error_code ignored;
    fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write, ignored);
    return true;
}

/// Another process may remove any file at any moment, so every failure here is passed over.
void Cache::make_room(std::uintmax_t bytes) const {
    std::vector<std::tuple<fs::file_time_type, std::uintmax_t, fs::path>> files;
    std::error_code error;
    for (fs::directory_iterator file{folder_, error}; !error && file != fs::directory_iterator{};
         file.increment(error)) {
        // The user may have pointed other folders here too.
        const fs::path kind = file->path().extension();
        if (kind != ".bin" && kind != ".log" && kind != ".tmp") continue;
        std::error_code gone;
        const std::uintmax_t size = file->file_size(gone);
        if (!gone) files.emplace_back(file->last_write_time(gone), size, file->path());
    }
    std::ranges::sort(files, std::greater{});
    for (const auto& [used, size, path] : files) {
        bytes += size;
        if (bytes > most_bytes_) fs::remove(path, error);
    }
}

}  // namespace cnocl::opencl
