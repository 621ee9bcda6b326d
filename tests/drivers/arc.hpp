#pragma once

#include "opencl/runtime/description.hpp"

namespace cnocl::test {

/// An Arc A770 under Intel's driver. ocloc calls its chip acm-g10.
[[nodiscard]] inline opencl::Description arc_a770() {
    return {.platform_name = "Intel(R) OpenCL Graphics",
            .platform_vendor = "Intel(R) Corporation",
            .device_name = "Intel(R) Arc(TM) A770 Graphics",
            .device_type = "GPU",
            .device_vendor = "Intel(R) Corporation",
            .vendor_id = 0x8086,
            .device_version = "OpenCL 3.0 NEO ",
            .compute_units = 512,
            .global_mem = 15473ULL << 20U,
            .max_alloc = 4095ULL << 20U,
            .local_mem = 65536,
            .max_work_group_size = 1024,
            .extensions = {"cl_intel_subgroups", "cl_intel_required_subgroup_size", "cl_khr_subgroup_shuffle"}};
}

}  // namespace cnocl::test
