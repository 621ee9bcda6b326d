#pragma once

#include <new>
#include <system_error>
#include <utility>

#include "opencl/runtime/cl.hpp"
#include "support/error.hpp"

namespace cnocl {

/// Runs `work`, and turns a failed OpenCL call, or a lack of the host's memory or threads, into the Error that it
/// means.
template <typename Work>
decltype(auto) translating_errors(Work&& work) {
    try {
        return std::forward<Work>(work)();
    } catch (const cl::Error& error) {
        throw opencl::to_error(error);
    } catch (const std::bad_alloc&) {
        throw Error{Status::host_short, "the computer is short of memory"};
    } catch (const std::system_error& error) {
        if (error.code() != std::errc::resource_unavailable_try_again) throw;
        throw Error{Status::host_short, "the computer is short of threads, or of memory for their stacks"};
    }
}

}  // namespace cnocl
