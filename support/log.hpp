#pragma once

#include <fmt/core.h>

#include <string_view>
#include <utility>

/// Lines on standard error, or in the file that CNOCL_LOG_FILE names. CNOCL_LOG sets the level. Thread-safe.
namespace cnocl::log {

enum class Level { off, error, warning, info, debug };

/// Writes one line, if the level is wanted. Control characters, as in a driver's text, are made harmless.
void write(Level level, std::string_view message) noexcept;

template <typename... Args>
void error(fmt::format_string<Args...> format, Args&&... args) {
    write(Level::error, fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void warning(fmt::format_string<Args...> format, Args&&... args) {
    write(Level::warning, fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void info(fmt::format_string<Args...> format, Args&&... args) {
    write(Level::info, fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void debug(fmt::format_string<Args...> format, Args&&... args) {
    write(Level::debug, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace cnocl::log
