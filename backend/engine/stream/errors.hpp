#pragma once

#include <utility>

#include "opencl/runtime/cl.hpp"
#include "support/error.hpp"

namespace cnocl {

/// Runs `work`, and turns a failed OpenCL call into the Error that it means.
template <typename Work>
decltype(auto) translating_errors(Work&& work) {
    try {
        return std::forward<Work>(work)();
    } catch (const cl::Error& error) {
        const bool memory = error.err() == CL_MEM_OBJECT_ALLOCATION_FAILURE || error.err() == CL_INVALID_BUFFER_SIZE;
        throw Error{memory ? Status::out_of_memory : Status::device_failed, opencl::describe(error)};
    }
}

}  // namespace cnocl
