#pragma once

#include <cstddef>
#include <vector>

#include "opencl/runtime/device.hpp"
#include "opencl/runtime/source.hpp"

/// Small programs that each try one part of a device. They throw Error or cl::Error.
namespace cnocl::probes {

/// The .cl files of this folder, as embedded by the build.
[[nodiscard]] opencl::EmbeddedFiles probe_files();

/// One kernel, with a context and a queue of its own.
class ProbeKernel {
public:
    /// Builds the kernel `name` from the file `name`.cl, for groups of `wanted_group_size` or the most that it allows.
    ProbeKernel(const opencl::Device& device, const char* name, std::size_t wanted_group_size,
                const opencl::Defines& defines = {});

    [[nodiscard]] cl::Buffer buffer(std::size_t bytes) const { return {context_, CL_MEM_READ_WRITE, bytes}; }

    template <typename T>
    [[nodiscard]] cl::Buffer upload(const std::vector<T>& values) const {
        cl::Buffer result = buffer(values.size() * sizeof(T));
        queue_.enqueueWriteBuffer(result, CL_TRUE, 0, values.size() * sizeof(T), values.data());
        return result;
    }

    template <typename T>
    [[nodiscard]] std::vector<T> download(const cl::Buffer& source, std::size_t count) const {
        std::vector<T> values(count);
        if (count > 0) queue_.enqueueReadBuffer(source, CL_TRUE, 0, count * sizeof(T), values.data());
        return values;
    }

    /// Runs enough whole groups for `items` work-items, and returns the device time in seconds.
    template <typename... Arguments>
    double run(std::size_t items, const Arguments&... arguments) {
        cl_uint index = 0;
        (kernel_.setArg(index++, arguments), ...);
        return launch(items);
    }

    [[nodiscard]] const cl::CommandQueue& queue() const { return queue_; }
    [[nodiscard]] const cl::Kernel& kernel() const { return kernel_; }
    [[nodiscard]] std::size_t group_size() const { return group_size_; }

private:
    double launch(std::size_t items);

    cl::Context context_;
    cl::CommandQueue queue_;
    cl::Kernel kernel_;
    std::size_t group_size_;
};

}  // namespace cnocl::probes
