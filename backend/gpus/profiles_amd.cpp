#include <array>

#include "backend/gpus/profile.hpp"

namespace cnocl {
namespace {

constexpr std::string_view all =
    "terascale tahiti pitcairn gcn1 gcn2 gcn3 polaris vega vega_apu rdna1 rdna2 rdna3 rdna4";
constexpr std::string_view since_gcn = all.substr(all.find("tahiti"));
constexpr std::string_view large = "vega rdna1 rdna2 rdna3 rdna4";

// No row was measured on a card. Layouts and hashes in flight follow what other miners ship; work-groups and tables
// follow the counts that scripts/amd-report prints.
// clang-format off
constexpr std::array rows{
    ProfileRow{.families = all, .streams = 2, .hashes_per_unit = 24, .least_hashes = 896,
               .values = "worksize=8 layout=strided aes_order=column tables=two fill_tables=four fill_worksize=8 "
                         "regenerate=true vendor_paths=true",
               .reason = "two streams of interleaved scratchpads, as AMD cards have long been run; two AES tables "
                         "let twice as many work-groups share a compute unit as four"},
    ProfileRow{.families = since_gcn, .sharing_units = 1,
               .values = "fill_tables=banked fill_worksize=64",
               .reason = "look-ups in banked tables never collide, and one work-group of them on each compute unit "
                         "leaves half of its local memory to the other stream"},
    ProfileRow{.families = "tahiti",
               .values = "cn2_key_first=true",
               .reason = "Tahiti's legacy compiler has always been given the fold's key before its text"},
    ProfileRow{.families = "pitcairn",
               .values = "cn2_key_first=true",
               .reason = "Pitcairn's legacy compiler has always been given the fold's key before its text"},
    ProfileRow{.families = large, .hashes_per_unit = 32,
               .reason = "faster memory takes more hashes in flight to keep busy"},

    ProfileRow{.families = all, .algorithms = "base2",
               .values = "layout=chunked chunk_bytes=256",
               .reason = "chunks keep each 64-byte line of the shuffle in one piece"},
    ProfileRow{.families = large, .algorithms = "base2",
               .values = "worksize=16 chunk_bytes=64",
               .reason = "the work-group and chunk that Vega cards have long been given"},
    ProfileRow{.families = all, .algorithms = "cn-lite/*", .hashes_per_unit = 48,
               .reason = "smaller scratchpads leave room for more hashes"},
    ProfileRow{.families = all, .algorithms = "cn-pico/* cn/upx2", .hashes_per_unit = 64,
               .values = "worksize=16",
               .reason = "memory is no limit here, and wider work-groups keep so many hashes resident"},
    ProfileRow{.families = all, .algorithms = "cn-heavy/*",
               .values = "layout=chunked chunk_bytes=16",
               .reason = "scratchpads of 4 MiB are interleaved within a work-group only"},
    ProfileRow{.families = all, .algorithms = "cn/gpu", .hashes_per_unit = 24, .least_hashes = 1,
               .values = "worksize=4 layout=contiguous unroll=4 fill_lanes=256",
               .reason = "four hashes of 16 lanes are one GCN wave, which needs no barriers, and the registers "
                         "hold 48 hashes per compute unit; a wide fill gives every SIMD several waves"},
    ProfileRow{.families = "terascale", .algorithms = "cn/gpu", .hashes_per_unit = 16,
               .values = "unroll=1",
               .reason = "these chips have the longest division, and their registers hold fewer hashes"},
    ProfileRow{.families = "rdna1 rdna2 rdna3 rdna4", .algorithms = "cn/gpu",
               .values = "worksize=2",
               .reason = "an RDNA wave is two hashes, and a work-group of one wave needs no barriers"},
    ProfileRow{.families = "rdna3 rdna4", .algorithms = "cn/gpu",
               .values = "unroll=1",
               .reason = "in unrolled rounds the compiler finds fewer operations to issue in pairs"},
};
// clang-format on

}  // namespace

std::span<const ProfileRow> amd_profile_rows() {
    return rows;
}

}  // namespace cnocl
