#include "backend/gpus/limits.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "backend/gpus/family.hpp"
#include "support/text.hpp"

namespace cnocl {
namespace {

std::uint64_t less_the_drivers_share(std::uint64_t bytes) {
    return bytes - std::min(bytes / 32, 64 * mebibyte);
}

/// A compute unit of NVIDIA's, from this compute capability down to that of the next row.
struct NvidiaUnit {
    std::uint32_t capability;
    std::uint32_t most_groups;
    std::uint32_t local_kib;
};

// clang-format off
constexpr std::array<NvidiaUnit, 12> nvidia_units{{
    {120, 24, 100},  // Consumer Blackwell
    { 90, 32, 228},  // Hopper, B200
    { 89, 24, 100},  // Ada
    { 86, 16, 100},  // Consumer Ampere
    { 80, 32, 164},  // A100
    { 75, 16,  64},  // Turing
    { 61, 32,  96},  // Consumer Pascal, Volta
    { 60, 32,  64},  // P100
    { 52, 32,  96},  // Later Maxwell
    { 50, 32,  64},  // First Maxwell
    { 30, 16,  48},  // Kepler
    {  0,  8,  48},  // Fermi
}};
// clang-format on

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
    // Windows' drivers do not refuse more than is free: they silently move buffers to the host's memory.
    if (device.free_mem == 0) return budget;
    if (device.nv_compute_capability == 0) return std::min(budget, less_the_drivers_share(device.free_mem));
    // NVIDIA's driver has yet to take the memory of our context, which is more on larger cards.
    return std::min(budget, device.free_mem - std::min(device.free_mem / 16, 512 * mebibyte));
}

// These are xmrig-cuda's limits, and were not measured with our kernels.
std::uint64_t fast_memory(const opencl::Description& device) {
    const std::uint32_t generation = device.nv_compute_capability / 10;
    constexpr std::uint32_t pascal = 6;
    if (generation == 0 || generation > pascal || (generation == pascal && device.compute_units > 20))
        return UINT64_MAX;
    return (generation == pascal && device.compute_units >= 15 ? 4096 : 2048) * mebibyte;
}

std::uint32_t resident_groups(const opencl::Description& device, std::uint32_t local_bytes) {
    const std::uint32_t capability = device.nv_compute_capability;
    if (capability == 0) return UINT16_MAX;
    const NvidiaUnit& unit =
        *std::ranges::find_if(nvidia_units, [&](const NvidiaUnit& row) { return row.capability <= capability; });
    const std::uint32_t group_bytes = local_bytes + (capability >= 80 ? 1024 : 0);  // With the driver's own.
    return std::clamp(unit.local_kib * 1024 / std::max(group_bytes, 1U), 1U, unit.most_groups);
}

}  // namespace cnocl
