#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace cnocl::opencl {

/// A folder of files that can be made again, private to the user and bounded in size. Any number of threads and
/// processes may share it. No call throws for a fault of the disk: the file is then simply not there.
class Cache {
public:
    static constexpr std::uintmax_t default_bytes = std::uintmax_t{128} << 20;

    explicit Cache(std::filesystem::path folder, std::uintmax_t most_bytes = default_bytes);

    /// Exactly what was stored under exactly this key, or nothing.
    [[nodiscard]] std::optional<std::string> load(std::string_view key) const;

    /// Makes room by removing what has gone unused longest.
    void store(std::string_view key, std::string_view value) const;

    /// Keeps a text for people to read, and returns its place.
    [[nodiscard]] std::optional<std::filesystem::path> keep_log(std::string_view text) const;

private:
    [[nodiscard]] std::filesystem::path path_of(std::string_view key, std::string_view extension) const;
    [[nodiscard]] bool write(const std::filesystem::path& path, std::string_view content) const;
    void make_room(std::uintmax_t bytes) const;

    std::filesystem::path folder_;
    std::uintmax_t most_bytes_;
    bool is_private_;
};

}  // namespace cnocl::opencl
