#include <array>

#include "backend/gpus/profile.hpp"

namespace cnocl {
namespace {

// clang-format off
constexpr std::array rows{
    ProfileRow{.families = "generic", .streams = 2, .hashes_per_unit = 16,
               .reason = "the plainest kernel, which runs anywhere"},

    ProfileRow{.families = "intel", .streams = 2, .hashes_per_unit = 4, .sharing_units = 8,
               .values = "worksize=8 fill_tables=banked fill_worksize=32 regenerate=true vendor_paths=true",
               .reason = "Intel counts execution units, each of which runs groups of 8 work-items; eight of them have "
                         "room for two sets of banked tables, whose look-ups never collide"},
    ProfileRow{.families = "intel", .algorithms = "cn/gpu",
               .values = "fill_lanes=256",
               .reason = "a wide fill gives every execution unit several threads"},

    ProfileRow{.families = "apple", .streams = 2, .hashes_per_unit = 32,
               .values = "worksize=32 regenerate=true",
               .reason = "a work-group fills one wave of 32"},
    ProfileRow{.families = "apple", .algorithms = "cn/gpu", .hashes_per_unit = 16,
               .values = "worksize=4",
               .reason = "cn/gpu takes 16 work-items per hash"},

    ProfileRow{.families = "cpu", .streams = 2, .hashes_per_unit = 4,
               .values = "worksize=2 fill_worksize=2 deadline_ms=300000",
               .reason = "a core runs one hash at a time, and a kernel's first launch waits for the compiler"},
    ProfileRow{.families = "cpu", .algorithms = "cn/gpu", .hashes_per_unit = 1,
               .values = "worksize=1 fill_worksize=1",
               .reason = "one cn/gpu hash keeps a core busy for about a second"},
};
// clang-format on

}  // namespace

std::span<const ProfileRow> other_profile_rows() {
    return rows;
}

}  // namespace cnocl
