#include "backend/gpus/limits.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "backend/gpus/family.hpp"
#include "support/text.hpp"

namespace cnocl {

opencl::Description with_assumptions(opencl::Description device, std::vector<std::string>& notes) {
    const auto assume = [&](auto& field, std::string_view name, auto value) {
        if (field != 0) return;
        field = value;
        notes.push_back(fmt::format("{} is unknown; assumed {}", name, field));
    };
    assume(device.compute_units, "compute_units", 8U);
    assume(device.global_mem, "global_mem", std::max(device.max_alloc, 1024 * mebibyte));
    // A quarter of the memory and 32 KiB are the least that OpenCL 1.2 allows.
    assume(device.max_alloc, "max_alloc", device.global_mem / 4);
    assume(device.local_mem, "local_mem", 32768U);
    assume(device.max_work_group_size, "max_work_group_size", 256U);
    return device;
}

std::uint32_t single_units(const opencl::Description& device) {
    constexpr std::uint32_t most_units = 1U << 16U;
    const bool pairs = identify(device).family.starts_with("rdna") && lower_case(device.device_name).starts_with("gfx");
    return std::clamp(device.compute_units, 1U, most_units) * (pairs ? 2 : 1);
}

std::uint64_t memory_limit(const opencl::Description& device) {
    const std::uint64_t for_the_driver = std::min(device.global_mem / 32, 64 * mebibyte);
    return device.global_mem - for_the_driver;
}

std::uint64_t memory_budget(const opencl::Description& device) {
    const std::string_view family = identify(device).family;
    const bool host_memory = family == "cpu" || family == "vega_apu" || family == "intel" || family == "apple";
    const std::uint64_t half = device.global_mem / 2;
    if (host_memory) return half;
    const std::uint64_t for_the_desktop = std::clamp(device.global_mem / 8, 256 * mebibyte, 2048 * mebibyte);
    return device.global_mem - std::min(for_the_desktop, half);
}

}  // namespace cnocl
