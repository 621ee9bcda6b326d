#include "backend/plan/resources.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "backend/gpus/family.hpp"
#include "backend/gpus/limits.hpp"

namespace cnocl {
namespace {

constexpr std::uint32_t gpu_lanes = 16;
constexpr std::uint32_t row_blocks = 8;

std::uint32_t table_bytes(Tables tables) {
    switch (tables) {
        case Tables::four:
            return 4096;
        case Tables::two:
            return 2048;
        case Tables::one:
            return 1024;
        case Tables::banked:
            break;
    }
    return 32768;
}

/// The most scratchpads that one buffer can hold, in whole work-groups.
std::uint64_t buffer_capacity(const opencl::Description& device, const Algorithm& algorithm, const Settings& settings) {
    return device.max_alloc / stored_bytes(algorithm, settings) / settings.worksize * settings.worksize;
}

/// What a work-group's lanes need of local memory to exchange values, if they have no shuffles.
std::uint32_t exchange_bytes(std::uint32_t hashes, std::uint32_t lanes) {
    return lanes == 1 ? 0 : hashes * lanes * 16;
}

/// One kernel's work-group, and the keys that size it.
struct Group {
    const char* size_key;
    const char* tables_key;
    std::uint32_t hashes;
    std::uint32_t lanes;
    std::uint32_t table_bytes = 0;
    std::uint32_t exchange_bytes = 0;
};

std::optional<Misfit> check_group(const opencl::Description& device, const Group& group) {
    const std::uint32_t items = group.hashes * group.lanes;
    if (items > device.max_work_group_size) {
        return Misfit{group.size_key, fmt::format("{} hashes of {} work-items exceed the device's work-group of {}; "
                                                  "at most {} is allowed",
                                                  group.hashes, group.lanes, device.max_work_group_size,
                                                  device.max_work_group_size / group.lanes)};
    }
    if (group.table_bytes + group.exchange_bytes > device.local_mem) {
        return Misfit{group.table_bytes > group.exchange_bytes ? group.tables_key : group.size_key,
                      fmt::format("a work-group needs {} bytes of local memory and the device has {}; "
                                  "choose fewer tables or a smaller {}",
                                  group.table_bytes + group.exchange_bytes, device.local_mem, group.size_key)};
    }
    return std::nullopt;
}

}  // namespace

std::uint32_t row_lanes(const opencl::Description& device, const Settings& settings) {
    // AMD's own drivers allow no larger work-group, and under Mesa a larger one is left with too few registers.
    constexpr std::uint32_t most_amd_items = 256;
    const bool too_many = family_of(device).amd_generation != 0 && settings.fill_worksize * row_blocks > most_amd_items;
    return too_many ? row_blocks / 2 : row_blocks;
}

bool exchanges_in_tables(const opencl::Description& device, const Settings& settings) {
    const std::uint32_t exchange = exchange_bytes(settings.fill_worksize, row_lanes(device, settings));
    return settings.fill_tables == Tables::banked && table_bytes(Tables::banked) + exchange > device.local_mem;
}

std::uint32_t gpu_fill_hashes(const Settings& settings) {
    return settings.fill_lanes <= row_blocks ? settings.fill_worksize : 1;
}

std::uint32_t mix_lanes(const Algorithm& algorithm, const Settings& settings) {
    if (algorithm.base == Base::gpu) return gpu_lanes;
    return algorithm.base == Base::v2 ? settings.lanes : 1;
}

std::uint32_t resident_mix_groups(const opencl::Description& device, const Algorithm& algorithm,
                                  const Settings& settings) {
    return resident_groups(device, algorithm.base == Base::gpu ? 0 : table_bytes(settings.tables));
}

std::uint32_t stored_bytes(const Algorithm& algorithm, const Settings& settings) {
    return settings.regenerate ? algorithm.reachable_bytes() : algorithm.scratchpad_bytes;
}

std::uint32_t mix_registers(const opencl::Description& device, const Algorithm& algorithm, const Settings& settings) {
    if (settings.registers == 0 || !settings.vendor_paths || device.nv_compute_capability == 0) return 0;
    // A work-group must fit into 65,536 registers. Its warps are allotted them four warps at a time, in multiples of
    // eight registers for each work-item.
    const std::uint32_t warp_fours = (settings.worksize * mix_lanes(algorithm, settings) + 127) / 128;
    return std::min(std::max(settings.registers, 24U), 512 / warp_fours / 8 * 8);
}

bool should_fill_beside_fold(const opencl::Description& device, const Algorithm& algorithm, const Settings& settings) {
    // On NVIDIA's cards, a main loop with the largest work-group takes most of a compute unit's registers.
    const bool takes_whole_unit = device.nv_compute_capability != 0 &&
                                  settings.worksize * mix_lanes(algorithm, settings) == device.max_work_group_size;
    return takes_whole_unit && settings.fill_worksize == settings.worksize &&
           settings.intensity == device.compute_units * settings.worksize;
}

std::uint64_t stream_bytes(const Algorithm& algorithm, const Settings& settings) {
    return std::uint64_t{settings.intensity} * (stored_bytes(algorithm, settings) + slot_bytes);
}

std::uint32_t largest_intensity(const opencl::Description& device, const Algorithm& algorithm, const Settings& settings,
                                std::uint64_t bytes) {
    const std::uint64_t hashes =
        std::min({bytes / (stored_bytes(algorithm, settings) + slot_bytes),
                  most_buffers * buffer_capacity(device, algorithm, settings), std::uint64_t{UINT32_MAX}});
    return static_cast<std::uint32_t>(hashes / settings.worksize * settings.worksize);
}

std::vector<std::uint32_t> buffer_hashes(const opencl::Description& device, const Algorithm& algorithm,
                                         const Settings& settings) {
    const std::uint64_t capacity = std::max<std::uint64_t>(buffer_capacity(device, algorithm, settings), 1);
    std::vector<std::uint32_t> hashes;
    for (std::uint64_t left = settings.intensity; left > 0; left -= hashes.back()) {
        hashes.push_back(static_cast<std::uint32_t>(std::min(left, capacity)));
    }
    return hashes;
}

std::optional<Misfit> find_misfit(const opencl::Description& device, const Algorithm& algorithm,
                                  const Settings& settings) {
    const bool gpu = algorithm.base == Base::gpu;
    const std::uint32_t lanes = mix_lanes(algorithm, settings);
    const std::uint32_t rows = row_lanes(device, settings);
    std::vector<Group> groups{
        {"worksize", "tables", settings.worksize, lanes, gpu ? 0 : table_bytes(settings.tables),
         exchange_bytes(settings.worksize, lanes)},
        {"fill_worksize", "fill_tables", settings.fill_worksize, rows, table_bytes(settings.fill_tables),
         exchanges_in_tables(device, settings) ? 0 : exchange_bytes(settings.fill_worksize, rows)}};
    if (gpu && gpu_fill_hashes(settings) > 1) {
        groups.push_back({"fill_worksize", "", settings.fill_worksize, settings.fill_lanes});
    }
    for (const Group& group : groups) {
        if (std::optional<Misfit> misfit = check_group(device, group)) return misfit;
    }
    if (!gpu || settings.fill_lanes <= device.max_work_group_size) return std::nullopt;
    return Misfit{"fill_lanes", fmt::format("{} work-items exceed the device's work-group; at most {} is allowed",
                                            settings.fill_lanes, device.max_work_group_size)};
}

}  // namespace cnocl
