#include "opencl/probes/probe_kernel.hpp"

#include <algorithm>

#include "opencl/runtime/program.hpp"
#include "opencl/runtime/wait.hpp"

namespace cnocl::probes {
namespace {

std::string source_of(const std::string& name, const opencl::Defines& defines) {
    opencl::EmbeddedFiles files = probe_files();
    files.merge(opencl::kernel_files());
    return opencl::assemble(files, name + ".cl", defines);
}

}  // namespace

ProbeKernel::ProbeKernel(const opencl::Device& device, const char* name, std::size_t wanted_group_size,
                         const opencl::Defines& defines)
    : context_{device.handle},
      queue_{context_, device.handle, CL_QUEUE_PROFILING_ENABLE},
      kernel_{opencl::build_program(context_, device, source_of(name, defines)), name},
      group_size_{std::min({wanted_group_size, kernel_.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device.handle),
                            device.handle.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>()})} {}

double ProbeKernel::launch(std::size_t items) {
    const std::size_t groups = (items + group_size_ - 1) / group_size_;
    cl::Event event;
    queue_.enqueueNDRangeKernel(kernel_, cl::NullRange, groups * group_size_, group_size_, nullptr, &event);
    opencl::wait_for(event);
    return opencl::device_seconds(event);
}

}  // namespace cnocl::probes
