#pragma once

#include <stdexcept>
#include <string>

namespace cnocl {

/// The kinds of failure. The command maps them to exit statuses, and the C API to its status codes.
enum class Status {
    bad_input,      ///< The user's or the caller's mistake: exit status 2. All others give 1.
    no_device,      ///< No OpenCL driver, or no device to use.
    unsupported,    ///< The device lacks something that the algorithm needs.
    out_of_memory,  ///< The device refused an allocation.
    host_short,     ///< The computer itself is short of memory or threads.
    build_failed,   ///< The driver could not compile a kernel.
    device_failed,  ///< A driver call failed, or the device stopped answering.
    wrong_result,   ///< The device computed a wrong hash.
    no_work,        ///< A launch ended without doing its work. Its tally shows that, so no wrong hash comes of it.
    cancelled,      ///< Another thread cancelled the call.
    file_failed,    ///< A file could not be read or written.
};

/// Every failure that cnocl reports. The message names the cause and, where there is one, the cure.
class Error : public std::runtime_error {
public:
    Error(Status status, const std::string& message) : std::runtime_error{message}, status_{status} {}

    [[nodiscard]] Status status() const noexcept { return status_; }

private:
    Status status_;
};

}  // namespace cnocl
