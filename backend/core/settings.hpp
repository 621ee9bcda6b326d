#pragma once

#include <cstdint>

namespace cnocl {

enum class Layout { contiguous, strided, chunked };
enum class AesOrder { column, table };

/// How the AES look-up table lies in local memory: four, two or one table of 1 KiB (the missing ones are rotations),
/// or one table copied into each of 32 memory banks (32 KiB), where look-ups never collide.
enum class Tables { four, two, one, banked };

/// How one stream runs. No setting changes a hash. The defaults are the plainest kernel, which runs anywhere.
struct Settings {
    std::uint32_t intensity = 8;  ///< Hashes in flight, a multiple of worksize.
    std::uint32_t worksize = 8;   ///< Hashes per work-group in cn1.
    Layout layout = Layout::contiguous;
    std::uint32_t chunk_bytes = 64;
    AesOrder aes_order = AesOrder::column;
    std::uint32_t unroll = 1;
    std::uint32_t lanes = 1;      ///< Work-items per hash in base 2's cn1: 1, 2 or 4.
    std::uint32_t registers = 0;  ///< Per work-item in cn1, under NVIDIA's driver; 0 leaves it to the compiler.
    Tables tables = Tables::four;
    Tables fill_tables = Tables::four;  ///< In cn0 and cn2.
    std::uint32_t fill_worksize = 8;    ///< Hashes per work-group in cn0 and cn2.
    std::uint32_t fill_lanes = 8;       ///< Work-items per hash in cn/gpu's cn0.
    bool regenerate = false;     ///< Recompute the part of the scratchpad that cn1 cannot reach; store none of it.
    bool vendor_paths = false;   ///< Use the features at the end of this list, where the device has them.
    bool cn2_key_first = false;  ///< Quirk: cn2 loads its key in 64-bit words, before the text.
    std::uint32_t launch_ms = 100;
    std::uint32_t deadline_ms = 30000;  ///< A launch that takes longer counts as a hang.
    bool interpreted = false;           ///< cn/r compiles no height's program. No config sets this, only the fall-back.

    // Features, which need vendor_paths too. backend/gpus/features.hpp decides which of them a device gets.
    bool shuffles = true;
    bool bit_select = true;
    bool funnel_shifts = true;
    bool byte_dot = true;
    bool short_division = true;
    bool register_tuples = true;

    bool operator==(const Settings&) const = default;
};

}  // namespace cnocl
