#include "opencl/runtime/wait.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/clock.hpp"
#include "support/error.hpp"
#include "support/wakeup.hpp"

namespace cnocl::opencl {

bool has_ended(const cl::Event& event) {
    const cl_int status = event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>();
    if (status < 0) throw cl::Error{status, "a command on the device"};
    return status == CL_COMPLETE;
}

void wait_for(const cl::Event& event, std::chrono::milliseconds limit) {
    using namespace std::chrono_literals;
    const Clock::time_point start = Clock::now();
    if (const auto queue = event.getInfo<CL_EVENT_COMMAND_QUEUE>(); queue() != nullptr) queue.flush();
    while (!has_ended(event)) {
        const Clock::duration waited = Clock::now() - start;
        if (waited > limit) {
            throw Error{Status::device_failed,
                        fmt::format("the device has not answered for {:g} s; lower its overclock or restart its driver",
                                    std::chrono::duration<double>{limit}.count())};
        }
        // Sleeping for a fixed share of the time so far keeps short waits prompt and long ones cheap.
        os::sleep_for(std::clamp<Clock::duration>(waited / 16, 20us, 2ms));
    }
}

double device_seconds(const cl::Event& event) {
    const cl_ulong start = event.getProfilingInfo<CL_PROFILING_COMMAND_START>();
    const cl_ulong end = event.getProfilingInfo<CL_PROFILING_COMMAND_END>();
    return end > start ? static_cast<double>(end - start) * 1e-9 : 0;
}

}  // namespace cnocl::opencl
