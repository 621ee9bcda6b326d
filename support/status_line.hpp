#pragma once

#include <chrono>
#include <cstdio>
#include <string>
#include <string_view>

#include "support/os.hpp"

namespace cnocl {

/// Shows progress: on a terminal one line that is redrawn, elsewhere a new line once in each `period`.
class StatusLine {
public:
    explicit StatusLine(std::chrono::seconds period = std::chrono::seconds{3}, std::FILE* out = stderr,
                        bool terminal = os::stderr_is_terminal())
        : period_{period}, out_{out}, terminal_{terminal} {}
    ~StatusLine() { erase(); }
    StatusLine(const StatusLine&) = delete;
    StatusLine& operator=(const StatusLine&) = delete;

    /// May be called as often as is convenient.
    void show(std::string_view text);

    /// Clears the terminal's line, to make room for other output.
    void erase();

private:
    std::chrono::seconds period_;
    std::FILE* out_;
    bool terminal_;
    std::chrono::steady_clock::time_point printed_at_ = std::chrono::steady_clock::now();
    std::string on_screen_;
};

}  // namespace cnocl
