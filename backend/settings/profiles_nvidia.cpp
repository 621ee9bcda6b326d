#include <array>

#include "backend/settings/profile.hpp"

namespace cnocl {
namespace {

// clang-format off
constexpr std::array rows{
    ProfileRow{.families = "nvidia", .streams = 4, .hashes_per_unit = 56,
               .values = "worksize=8 layout=contiguous fill_tables=banked fill_worksize=32 regenerate=true "
                         "vendor_paths=true launch_ms=100",
               .measured_on = "an H100",
               .reason = "four streams out of step keep the memory busy while one fills or folds"},
    ProfileRow{.families = "nvidia", .algorithms = "base2",
               .values = "lanes=4",
               .measured_on = "an H100",
               .reason = "four lanes fetch a 64-byte line in one request"},
    ProfileRow{.families = "nvidia", .algorithms = "cn-pico/*", .hashes_per_unit = 64,
               .values = "worksize=64 tables=banked",
               .measured_on = "an H100",
               .reason = "when cn1 too has large tables, cn0 and cn2 never wait for local memory to be resized"},
    ProfileRow{.families = "nvidia", .algorithms = "cn/upx2", .streams = 3, .hashes_per_unit = 144,
               .values = "worksize=16 lanes=2",
               .measured_on = "an H100",
               .reason = "these batches are so brief that fewer and larger ones spare the host"},
    ProfileRow{.families = "nvidia", .algorithms = "cn/gpu", .streams = 2, .hashes_per_unit = 64,
               .values = "registers=64",
               .measured_on = "an H100",
               .reason = "each stream alone fills the card, and with 64 registers four float chains interleave"},
};
// clang-format on

}  // namespace

std::span<const ProfileRow> nvidia_profile_rows() {
    return rows;
}

}  // namespace cnocl
