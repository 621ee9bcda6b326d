#include <array>

#include "backend/gpus/profile.hpp"

namespace cnocl {
namespace {

// clang-format off
constexpr std::array rows{
    ProfileRow{.families = "nvidia", .streams = 4, .hashes_per_unit = 56,
               .values = "worksize=8 layout=contiguous fill_tables=banked fill_worksize=32 regenerate=true "
                         "vendor_paths=true launch_ms=150",
               .measured_on = "H100",
               .reason = "while one stream fills or folds, the others keep the memory busy"},
    ProfileRow{.families = "nvidia", .algorithms = "base2",
               .values = "lanes=4",
               .measured_on = "H100",
               .reason = "four lanes fetch a 64-byte line in one request"},
    ProfileRow{.families = "nvidia", .algorithms = "cn-pico/*", .hashes_per_unit = 64,
               .values = "worksize=64 launch_ms=250",
               .reason = "one work-group of each stream for each compute unit, whose small tables fit any card"},
    ProfileRow{.families = "nvidia", .algorithms = "cn-pico/*", .capabilities = "80 87 90 100 103",
               .values = "tables=banked",
               .measured_on = "H100",
               .reason = "these compute units hold four groups with large tables, and fill and fold then never wait for "
                         "local memory to be resized"},
    ProfileRow{.families = "nvidia", .algorithms = "cn/upx2", .streams = 2, .hashes_per_unit = 256,
               .values = "worksize=16 lanes=2 launch_ms=250",
               .measured_on = "H100",
               .reason = "batches are so short here that fewer and larger ones save much of the host's time"},
    ProfileRow{.families = "nvidia", .algorithms = "cn/gpu", .streams = 2, .hashes_per_unit = 64,
               .values = "worksize=64 unroll=4",
               .measured_on = "H100",
               .reason = "one work-group of each stream for each compute unit loads them all evenly"},
    ProfileRow{.families = "nvidia", .algorithms = "cn/gpu", .capabilities = "90",
               .values = "fill_worksize=64 fill_lanes=4 launch_ms=250",
               .measured_on = "H100",
               .reason = "one stream fills while the other folds: few lanes leave room for both, and long launches "
                         "let the fold run without a break"},
};
// clang-format on

}  // namespace

std::span<const ProfileRow> nvidia_profile_rows() {
    return rows;
}

}  // namespace cnocl
