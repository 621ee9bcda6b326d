#pragma once

#include <windows.h>

#include <memory>
#include <string>
#include <system_error>

#include "support/utf8_path.hpp"

/// Shared by the *_windows.cpp files, and included by no others.
namespace cnocl::os {

struct HandleCloser {
    void operator()(HANDLE handle) const { CloseHandle(handle); }
};
using Handle = std::unique_ptr<void, HandleCloser>;

/// Throws std::system_error with the cause that the failed call left behind.
inline void require(BOOL succeeded, const char* what) {
    if (succeeded == 0) throw std::system_error{static_cast<int>(GetLastError()), std::system_category(), what};
}

[[nodiscard]] inline Handle owned(HANDLE handle, const char* what) {
    require(handle != nullptr && handle != INVALID_HANDLE_VALUE, what);
    return Handle{handle};
}

/// All narrow text in cnocl is UTF-8.
[[nodiscard]] inline std::wstring to_wide(const std::string& text) {
    return utf8_path(text).native();
}

}  // namespace cnocl::os
