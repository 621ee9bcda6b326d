#include "backend/plan/resources.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace cnocl {
namespace {

constexpr std::uint32_t gpu_lanes = 16;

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

/// One kernel's work-group, and the keys that size it.
struct Group {
    const char* size_key;
    const char* tables_key;
    std::uint32_t hashes;
    std::uint32_t lanes;
    std::uint32_t table_bytes;
};

std::optional<Misfit> check_group(const opencl::Description& device, const Group& group) {
    const std::uint32_t items = group.hashes * group.lanes;
    if (items > device.max_work_group_size) {
        return Misfit{group.size_key, fmt::format("{} hashes of {} work-items exceed the device's work-group of {}; "
                                                  "at most {} is allowed",
                                                  group.hashes, group.lanes, device.max_work_group_size,
                                                  device.max_work_group_size / group.lanes)};
    }
    const std::uint32_t exchange_bytes = group.lanes == 1 ? 0 : items * 16;
    if (group.table_bytes + exchange_bytes > device.local_mem) {
        return Misfit{group.table_bytes > exchange_bytes ? group.tables_key : group.size_key,
                      fmt::format("a work-group needs {} bytes of local memory and the device has {}; "
                                  "choose fewer tables or a smaller {}",
                                  group.table_bytes + exchange_bytes, device.local_mem, group.size_key)};
    }
    return std::nullopt;
}

}  // namespace

std::uint32_t mix_lanes(const Algorithm& algorithm, const Settings& settings) {
    if (algorithm.base == Base::gpu) return gpu_lanes;
    return algorithm.base == Base::v2 ? settings.lanes : 1;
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
    const Group mix{"worksize", "tables", settings.worksize, mix_lanes(algorithm, settings),
                    algorithm.base == Base::gpu ? 0 : table_bytes(settings.tables)};
    const Group fill{"fill_worksize", "fill_tables", settings.fill_worksize, fill_lanes,
                     table_bytes(settings.fill_tables)};
    const std::optional<Misfit> misfit = check_group(device, mix);
    return misfit ? misfit : check_group(device, fill);
}

}  // namespace cnocl
