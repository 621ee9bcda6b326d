#pragma once

#include <chrono>
#include <string_view>

namespace cnocl {

/// Progress on standard error: one line redrawn on a terminal, elsewhere a new line every few seconds.
class StatusLine {
public:
    StatusLine() = default;
    ~StatusLine();
    StatusLine(const StatusLine&) = delete;
    StatusLine& operator=(const StatusLine&) = delete;

    void show(std::string_view text);

private:
    std::chrono::steady_clock::time_point shown_at_ = std::chrono::steady_clock::now();
    std::size_t width_ = 0;
};

}  // namespace cnocl
