#include "backend/gpus/quirks.hpp"

namespace cnocl {

DriverQuirks driver_quirks(const opencl::Description& device) {
    return {
        // Below capability 3.5, the copy that carries the progress word would hold up every other queue.
        .events_complete_in_order = device.nv_compute_capability >= 35,
        .profiling_blocks = device.platform_name == "rusticl",
        .serial_compiler = device.platform_name == "Oclgrind",
    };
}

}  // namespace cnocl
