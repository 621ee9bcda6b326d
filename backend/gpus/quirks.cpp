#include "backend/gpus/quirks.hpp"

#include "backend/gpus/family.hpp"

namespace cnocl {

bool is_rusticl(const opencl::Description& device) {
    return device.platform_name == "rusticl";
}

bool is_clover(const opencl::Description& device) {
    return device.platform_name == "Clover";
}

bool is_translation_layer(const opencl::Description& device) {
    return device.platform_name == "OpenCLOn12" || device.platform_name == "clvk" ||
           (is_rusticl(device) && device.device_name.starts_with("zink"));
}

DriverQuirks driver_quirks(const opencl::Description& device) {
    const Family& family = family_of(device);
    const bool mesa = is_rusticl(device) || is_clover(device);
    return {
        // Below capability 3.5, the copy that carries the progress word would hold up every other queue.
        .events_complete_in_order = device.nv_compute_capability >= 35,
        .profiling_blocks = is_rusticl(device),
        .serial_compiler = device.platform_name == "Oclgrind",
        .queues_take_turns = is_arc(device) || (mesa && family.amd_generation == 6),
        .forced_inlining_spills = is_rusticl(device),
    };
}

}  // namespace cnocl
