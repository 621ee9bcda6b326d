#include <array>

#include "backend/settings/profile.hpp"

namespace cnocl {
namespace {

// clang-format off
constexpr std::array rows{
    ProfileRow{.families = "nvidia", .streams = 4, .hashes_per_unit = 56,
               .values = "worksize=32 layout=contiguous fill_tables=banked fill_worksize=32 regenerate=true "
                         "vendor_paths=true launch_ms=100",
               .reason = "four streams out of step keep the memory busy while one fills or folds"},
    ProfileRow{.families = "nvidia", .algorithms = "base2",
               .values = "worksize=8 lanes=4",
               .reason = "four lanes fetch a 64-byte line in one request"},
    ProfileRow{.families = "nvidia", .algorithms = "cn/gpu", .streams = 3, .hashes_per_unit = 32,
               .values = "worksize=8",
               .reason = "cn/gpu is bound by instruction issue, so fewer hashes fill the card"},
};
// clang-format on

}  // namespace

std::span<const ProfileRow> nvidia_profile_rows() {
    return rows;
}

}  // namespace cnocl
