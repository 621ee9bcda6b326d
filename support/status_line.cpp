#include "support/status_line.hpp"

#include <fmt/core.h>

namespace cnocl {

// The cursor stays at the start of the line, so that a line of the log simply replaces this one.
void StatusLine::show(std::string_view text) {
    const auto now = std::chrono::steady_clock::now();
    if (terminal_ && text != on_screen_) {
        std::fputs(fmt::format("{:<{}}\r", text, on_screen_.size()).c_str(), out_);
        on_screen_ = text;
    } else if (!terminal_ && now - printed_at_ >= period_) {
        std::fputs(fmt::format("{}\n", text).c_str(), out_);
        printed_at_ = now;
    }
    std::fflush(out_);
}

void StatusLine::erase() {
    if (terminal_) show("");
}

}  // namespace cnocl
