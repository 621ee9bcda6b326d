#pragma once

#include "opencl/runtime/description.hpp"

namespace cnocl {

/// Ways in which a driver departs from the usual, and which the host has to work around.
struct DriverQuirks {
    /// An event completes only after all events enqueued before it, on any queue, and waiting for one spins a core.
    /// The engine then reads a progress word from the device instead.
    bool events_complete_in_order = false;

    /// On a profiling queue, asking for an event's status blocks until its kernel has ended.
    bool profiling_blocks = false;

    /// The compiler is not thread-safe.
    bool serial_compiler = false;

    /// Kernels from different queues never run at the same time, so a second stream only holds memory idle.
    bool queues_take_turns = false;

    /// With always_inline, the compiler leaves structs that are passed by value in scratch memory.
    bool forced_inlining_spills = false;
};

/// Mesa's two OpenCL drivers.
[[nodiscard]] bool is_rusticl(const opencl::Description& device);
[[nodiscard]] bool is_clover(const opencl::Description& device);

/// Whether the driver only translates OpenCL to Direct3D or Vulkan.
[[nodiscard]] bool is_translation_layer(const opencl::Description& device);

[[nodiscard]] DriverQuirks driver_quirks(const opencl::Description& device);

}  // namespace cnocl
