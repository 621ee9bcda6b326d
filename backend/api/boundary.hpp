#pragma once

#include <cnocl/cnocl.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string_view>

/// What every call of the C API does on its way in and out.
namespace cnocl::api {

/// A second call on a worker that is inside one.
struct Busy : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// The status of the exception being handled. Its message becomes this thread's last error.
[[nodiscard]] cnocl_status report_exception() noexcept;

template <typename Call>
[[nodiscard]] cnocl_status guarded(const Call& call) noexcept {
    try {
        call();
        return CNOCL_OK;
    } catch (...) {
        return report_exception();
    }
}

/// These throw Error (bad_input), naming the argument.
void require(bool present, std::string_view argument);
void require_size(std::uint32_t given, std::size_t least, std::string_view type);

/// Fills as much of a caller's struct as both sides know. `least` is the struct's size in the first release.
template <typename Struct>
void fill(Struct& callers, Struct ours, std::size_t least, std::string_view type) {
    require_size(callers.size, least, type);
    ours.size = std::min<std::uint32_t>(callers.size, sizeof ours);
    std::memcpy(&callers, &ours, ours.size);
}

}  // namespace cnocl::api
