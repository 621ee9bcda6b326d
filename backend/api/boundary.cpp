#include "backend/api/boundary.hpp"

#include <fmt/core.h>

#include <array>
#include <new>

#include "support/error.hpp"

namespace cnocl::api {
namespace {

/// Of fixed size, so that a lack of memory can be reported too.
thread_local std::array<char, 2048> last_error{};

cnocl_status report(cnocl_status status, std::string_view message) noexcept {
    last_error[message.copy(last_error.data(), last_error.size() - 1)] = '\0';
    return status;
}

cnocl_status code_of(Status status) noexcept {
    // clang-format off
    switch (status) {
        case Status::bad_input:     return CNOCL_BAD_INPUT;
        case Status::no_device:     return CNOCL_NO_DEVICE;
        case Status::unsupported:   return CNOCL_UNSUPPORTED;
        case Status::host_short:
        case Status::out_of_memory: return CNOCL_OUT_OF_MEMORY;
        case Status::build_failed:  return CNOCL_BUILD_FAILED;
        case Status::device_failed: return CNOCL_DEVICE_FAILED;
        case Status::no_work:
        case Status::wrong_result:  return CNOCL_WRONG_RESULT;
        case Status::cancelled:     return CNOCL_CANCELLED;
        case Status::file_failed:   return CNOCL_FILE_FAILED;
    }
    // clang-format on
    return CNOCL_INTERNAL_ERROR;
}

}  // namespace

cnocl_status report_exception() noexcept {
    try {
        throw;
    } catch (const Error& error) {
        return report(code_of(error.status()), error.what());
    } catch (const Busy& error) {
        return report(CNOCL_BUSY, error.what());
    } catch (const std::bad_alloc&) {
        return report(CNOCL_OUT_OF_MEMORY, "the host is out of memory");
    } catch (const std::exception& error) {
        return report(CNOCL_INTERNAL_ERROR, error.what());
    } catch (...) {
        return report(CNOCL_INTERNAL_ERROR, "an unknown exception was thrown");
    }
}

void require(bool present, std::string_view argument) {
    if (!present) throw Error{Status::bad_input, fmt::format("`{}` is a null pointer", argument)};
}

void require_size(std::uint32_t given, std::size_t least, std::string_view type) {
    if (given < least) throw Error{Status::bad_input, fmt::format("`size` is {}; set it to sizeof({})", given, type)};
}

}  // namespace cnocl::api

const char* cnocl_last_error() {
    return cnocl::api::last_error.data();
}
