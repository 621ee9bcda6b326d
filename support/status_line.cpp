#include "support/status_line.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include "support/os.hpp"

namespace cnocl {

StatusLine::~StatusLine() {
    if (width_ > 0) std::fprintf(stderr, "%*s\r", static_cast<int>(width_), "");
}

// The cursor stays at the start of the line, so that a line of the log simply replaces this one.
void StatusLine::show(std::string_view text) {
    const auto now = std::chrono::steady_clock::now();
    if (os::stderr_is_terminal()) {
        width_ = std::max(width_, text.size());
        fmt::print(stderr, "{:<{}}\r", text, width_);
    } else if (now - shown_at_ >= std::chrono::seconds{3}) {
        fmt::print(stderr, "{}\n", text);
        shown_at_ = now;
    }
}

}  // namespace cnocl
