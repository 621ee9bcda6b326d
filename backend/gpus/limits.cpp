#include "backend/gpus/limits.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "backend/gpus/family.hpp"
#include "support/text.hpp"

namespace cnocl {
namespace {

std::uint64_t less_the_drivers_share(std::uint64_t bytes) {
    return bytes - std::min(bytes / 32, 64 * mebibyte);
}

}  // namespace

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
    const bool pairs = family_of(device).has_paired_units && lower_case(device.device_name).starts_with("gfx");
    return std::clamp(device.compute_units, 1U, most_units) * (pairs ? 2 : 1);
}

std::uint64_t memory_limit(const opencl::Description& device) {
    return less_the_drivers_share(device.global_mem);
}

std::uint64_t memory_budget(const opencl::Description& device) {
    const std::uint64_t half = device.global_mem / 2;
    const std::uint64_t for_the_desktop = std::clamp(device.global_mem / 8, 256 * mebibyte, 2048 * mebibyte);
    const std::uint64_t budget = uses_host_memory(device) ? half : device.global_mem - std::min(for_the_desktop, half);
    // AMD's Windows driver does not refuse more than is free: it silently moves buffers to the host's memory.
    return device.free_mem == 0 ? budget : std::min(budget, less_the_drivers_share(device.free_mem));
}

}  // namespace cnocl
