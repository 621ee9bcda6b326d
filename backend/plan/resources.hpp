#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "backend/core/algorithm.hpp"
#include "backend/core/settings.hpp"
#include "opencl/runtime/description.hpp"

/// What the kernels ask of a device under given settings. Pure functions.
namespace cnocl {

/// A stream's scratchpads lie in at most this many buffers, each an argument of the kernels.
inline constexpr std::uint32_t most_buffers = 4;

/// Device memory per hash beside its scratchpad: its state and its result.
inline constexpr std::uint32_t slot_bytes = 512;

/// Work-items per hash in the kernels that encrypt rows: cn2, and cn0 of all but cn/gpu. A row has eight blocks.
[[nodiscard]] std::uint32_t row_lanes(const opencl::Description& device, const Settings& settings);

/// Whether those kernels' lanes exchange blocks through the tables' own memory, for want of other local memory.
[[nodiscard]] bool exchanges_in_tables(const opencl::Description& device, const Settings& settings);

/// Hashes per work-group in cn/gpu's cn0.
[[nodiscard]] std::uint32_t gpu_fill_hashes(const Settings& settings);

/// Work-items per hash in cn1.
[[nodiscard]] std::uint32_t mix_lanes(const Algorithm& algorithm, const Settings& settings);

/// How many of cn1's work-groups a compute unit holds at once.
[[nodiscard]] std::uint32_t resident_mix_groups(const opencl::Description& device, const Algorithm& algorithm,
                                                const Settings& settings);

/// The part of a scratchpad that lies in device memory.
[[nodiscard]] std::uint32_t stored_bytes(const Algorithm& algorithm, const Settings& settings);

/// The register allowance of cn1's work-items, or 0 for none.
[[nodiscard]] std::uint32_t mix_registers(const opencl::Description& device, const Algorithm& algorithm,
                                          const Settings& settings);

/// Whether the next batch should fill while this one folds, instead of during its main loop. That pays if the main loop
/// leaves no room for another kernel, and the fold loads all compute units evenly, with one work-group each.
[[nodiscard]] bool should_fill_beside_fold(const opencl::Description& device, const Algorithm& algorithm,
                                           const Settings& settings);

/// All of one stream's device memory.
[[nodiscard]] std::uint64_t stream_bytes(const Algorithm& algorithm, const Settings& settings);

/// The largest intensity, a multiple of worksize and perhaps 0, for one stream that may take `bytes` in all.
[[nodiscard]] std::uint32_t largest_intensity(const opencl::Description& device, const Algorithm& algorithm,
                                              const Settings& settings, std::uint64_t bytes);

/// How many scratchpads go into each of a stream's buffers. All but the last hold equally many.
[[nodiscard]] std::vector<std::uint32_t> buffer_hashes(const opencl::Description& device, const Algorithm& algorithm,
                                                       const Settings& settings);

/// A setting that asks too much of a work-group.
struct Misfit {
    std::string key;
    std::string reason;  ///< With what is allowed.
};

/// Checks the settings against the device's work-group size and local memory. Settings that pass still do when a
/// feature is turned off.
[[nodiscard]] std::optional<Misfit> find_misfit(const opencl::Description& device, const Algorithm& algorithm,
                                                const Settings& settings);

}  // namespace cnocl
