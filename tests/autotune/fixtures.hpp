#pragma once

#include "autotune/search/search.hpp"
#include "tests/support/scratch.hpp"

namespace cnocl::autotune::test {

using cnocl::test::Scratch;

/// A made-up card with 80 GiB.
inline opencl::Description big_card() {
    return {.device_name = "Test card",
            .device_type = "GPU",
            .vendor_id = 0x10de,
            .driver_version = "1.0",
            .compute_units = 132,
            .global_mem = std::uint64_t{80} << 30U,
            .max_alloc = std::uint64_t{20} << 30U,
            .local_mem = 49152,
            .max_work_group_size = 256,
            .pci = "0000:03:00.0",
            .nv_compute_capability = 90};
}

inline constexpr Candidate plain{{.intensity = 2112}, 2};

}  // namespace cnocl::autotune::test
