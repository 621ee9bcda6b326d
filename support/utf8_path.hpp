#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace cnocl {

/// The path that a UTF-8 text names. Use it for all text from outside: MinGW makes a path from a std::string byte by
/// byte, which garbles every name outside ASCII. The other way, path::string() gives UTF-8 everywhere.
[[nodiscard]] inline std::filesystem::path utf8_path(std::string_view text) {
    return std::u8string{text.begin(), text.end()};
}

}  // namespace cnocl
