#include <array>

#include "backend/settings/profile.hpp"

namespace cnocl {
namespace {

constexpr std::string_view all =
    "terascale tahiti pitcairn gcn1 gcn2 gcn3 polaris vega vega_apu rdna1 rdna2 rdna3 rdna4";

// None of these rows was measured on a card.
// clang-format off
constexpr std::array rows{
    ProfileRow{.families = all, .streams = 2, .hashes_per_unit = 24,
               .values = "worksize=8 layout=strided regenerate=true",
               .reason = "two streams of interleaved scratchpads, as AMD cards have long been run"},
    ProfileRow{.families = "tahiti", .values = "cn2_key_first=true",
               .reason = "Tahiti's legacy compiler has always been given cn2's key before its text"},
    ProfileRow{.families = "pitcairn", .values = "cn2_key_first=true",
               .reason = "Pitcairn's legacy compiler has always been given cn2's key before its text"},
    ProfileRow{.families = "vega rdna1 rdna2 rdna3 rdna4", .hashes_per_unit = 32,
               .reason = "faster memory takes more hashes in flight to keep busy"},
    ProfileRow{.families = all, .algorithms = "base2", .values = "layout=chunked chunk_bytes=256",
               .reason = "chunks keep each 64-byte line of the shuffle in one piece"},
    ProfileRow{.families = all, .algorithms = "cn-heavy/*", .values = "layout=chunked chunk_bytes=16",
               .reason = "scratchpads of 4 MiB are interleaved within a work-group only"},
    ProfileRow{.families = all, .algorithms = "cn/gpu", .values = "layout=contiguous",
               .reason = "the 16 work-items of a cn/gpu hash read neighbouring addresses"},
};
// clang-format on

}  // namespace

std::span<const ProfileRow> amd_profile_rows() {
    return rows;
}

}  // namespace cnocl
