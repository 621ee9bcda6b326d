#pragma once

#include <fmt/core.h>

#include <functional>
#include <string>
#include <string_view>
#include <utility>

/// Lines on standard error, or in the file that CNOCL_LOG_FILE names. CNOCL_LOG sets the level. Thread-safe.
namespace cnocl::log {

enum class Level { off, error, warning, info, debug };

/// Writes one line, if the level is wanted. Control characters, as in a driver's text, are made harmless.
/// It never waits for a reader that has stalled: lines then queue up, and beyond 1,000 they are counted and dropped.
void write(Level level, std::string_view message) noexcept;

/// The same for each line of the text.
void write_lines(Level level, std::string_view text) noexcept;

/// Gets each message in place of standard error or the file, on the log's own thread.
using Receiver = std::function<void(Level, const std::string& message)>;

/// An empty one ends that. When this returns, the receiver before it is not being called any more.
void set_receiver(Receiver receiver);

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
