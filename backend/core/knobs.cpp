#include "backend/core/knobs.hpp"

#include <array>
#include <type_traits>

namespace cnocl {
namespace {

using Kind = Knob::Kind;

template <auto member>
constexpr Knob::Access field{
    [](const Settings& settings) { return static_cast<std::uint32_t>(settings.*member); },
    [](Settings& settings, std::uint32_t value) {
        settings.*member = static_cast<std::remove_reference_t<decltype(settings.*member)>>(value);
    },
};

bool vendor_paths_on(const Algorithm& /*algorithm*/, const Settings& settings) {
    return settings.vendor_paths;
}

bool vendor_paths_for_cn_gpu(const Algorithm& algorithm, const Settings& settings) {
    return settings.vendor_paths && algorithm.base == Base::gpu;
}

bool lanes_exchange_values(const Algorithm& algorithm, const Settings& settings) {
    const bool shares_lines = algorithm.base == Base::v2 && settings.lanes > 1;
    return settings.vendor_paths && (algorithm.base == Base::gpu || algorithm.quirks.heavy || shares_lines);
}

std::vector<Knob> make_knobs() {
    const std::vector<std::string_view> table_names{"four", "two", "one", "banked"};
    const std::vector<std::uint32_t> tables_by_size{2, 1, 0, 3};
    // clang-format off
    return {
        {.key = "intensity", .help = "Hashes that one stream works on at once.",
         .access = field<&Settings::intensity>, .least = 1, .most = 1U << 22U},
        {.key = "worksize", .define = "WORKSIZE", .help = "Hashes per work-group in the main loop.",
         .access = field<&Settings::worksize>, .least = 1, .most = 512, .candidates = {2, 4, 8, 16, 32, 64, 128}},
        {.key = "layout", .define = "STRIDED_INDEX",
         .help = "Scratchpads one after another, interleaved across the batch, or in chunks within a work-group.",
         .access = field<&Settings::layout>, .kind = Kind::choice, .most = 2,
         .names = {"contiguous", "strided", "chunked"}, .candidates = {0, 1, 2}},
        {.key = "chunk_bytes", .define = "CHUNK_BYTES", .help = "Length of a chunk in the chunked layout.",
         .access = field<&Settings::chunk_bytes>, .kind = Kind::power_of_two, .least = 16, .most = 1U << 20U,
         .candidates = {16, 64, 256, 4096},
         .matters = [](const Algorithm&, const Settings& settings) { return settings.layout == Layout::chunked; }},
        {.key = "aes_order", .define = "AES_ORDER", .help = "Finish an AES round column by column, or table by table.",
         .access = field<&Settings::aes_order>, .kind = Kind::choice, .most = 1,
         .names = {"column", "table"}, .candidates = {0, 1}},
        {.key = "unroll", .define = "UNROLL", .help = "Unroll count of the main loop.",
         .access = field<&Settings::unroll>, .least = 1, .most = 128, .candidates = {1, 2, 4, 8}},
        {.key = "lanes", .define = "LANES", .help = "Work-items per hash in the main loop of cn/2 and its relatives.",
         .access = field<&Settings::lanes>, .kind = Kind::power_of_two, .least = 1, .most = 4, .candidates = {1, 2, 4},
         .matters = [](const Algorithm& algorithm, const Settings&) { return algorithm.base == Base::v2; }},
        {.key = "registers", .define = "REGISTERS",
         .help = "Registers per work-item in the main loop under NVIDIA's driver; 0 leaves it to the compiler.",
         .access = field<&Settings::registers>, .most = 255, .candidates = {0, 64, 80}, .matters = vendor_paths_on},
        {.key = "tables", .define = "MIX_TABLES", .help = "AES tables in the main loop: four, two or one, or one per memory bank.",
         .access = field<&Settings::tables>, .kind = Kind::choice, .most = 3,
         .names = table_names, .candidates = tables_by_size,
         .matters = [](const Algorithm& algorithm, const Settings&) { return algorithm.base != Base::gpu; }},
        {.key = "fill_tables", .define = "FILL_TABLES", .help = "AES tables in fill and fold.",
         .access = field<&Settings::fill_tables>, .kind = Kind::choice, .most = 3,
         .names = table_names, .candidates = tables_by_size},
        {.key = "fill_worksize", .define = "FILL_WORKSIZE", .help = "Hashes per work-group in fill and fold.",
         .access = field<&Settings::fill_worksize>, .least = 1, .most = 128, .candidates = {4, 8, 16, 32, 64}},
        {.key = "fill_lanes", .define = "FILL_LANES",
         .help = "Work-items per hash while cn/gpu fills. With more than 8, each hash is a work-group of its own.",
         .access = field<&Settings::fill_lanes>, .kind = Kind::power_of_two, .least = 1, .most = 1024,
         .candidates = {4, 8, 64, 256},
         .matters = [](const Algorithm& algorithm, const Settings&) { return algorithm.base == Base::gpu; }},
        {.key = "regenerate", .define = "REGENERATE",
         .help = "Recompute the half of cn-pico's scratchpad that the main loop never touches, instead of storing it.",
         .access = field<&Settings::regenerate>, .kind = Kind::flag, .most = 1, .candidates = {0, 1},
         .matters = [](const Algorithm& algorithm, const Settings&) {
             return algorithm.reachable_bytes() < algorithm.scratchpad_bytes;
         }},
        {.key = "vendor_paths", .help = "Use the device's faster instructions; false turns off all six features below.",
         .access = field<&Settings::vendor_paths>, .kind = Kind::flag, .most = 1, .candidates = {0, 1}},
        {.key = "shuffles", .define = "USE_SHUFFLES",
         .help = "Feature: the work-items of one hash exchange values in registers, not through local memory.",
         .access = field<&Settings::shuffles>, .kind = Kind::flag, .most = 1, .candidates = {0, 1},
         .matters = lanes_exchange_values},
        {.key = "bit_select", .define = "USE_BIT_SELECT",
         .help = "Feature: one instruction for each bit mask of cn/gpu and cn/ccx.",
         .access = field<&Settings::bit_select>, .kind = Kind::flag, .most = 1, .candidates = {0, 1},
         .matters = [](const Algorithm& algorithm, const Settings& settings) {
             return settings.vendor_paths && (algorithm.base == Base::gpu || algorithm.quirks.float_step);
         }},
        {.key = "funnel_shifts", .define = "USE_FUNNEL_SHIFTS",
         .help = "Feature: two instructions for each of Keccak's rotations in cn/gpu.",
         .access = field<&Settings::funnel_shifts>, .kind = Kind::flag, .most = 1, .candidates = {0, 1},
         .matters = vendor_paths_for_cn_gpu},
        {.key = "byte_dot", .define = "USE_BYTE_DOT",
         .help = "Feature: one dot product of bytes for the address of each AES look-up.",
         .access = field<&Settings::byte_dot>, .kind = Kind::flag, .most = 1, .candidates = {0, 1},
         .matters = vendor_paths_on},
        {.key = "short_division", .define = "USE_SHORT_DIVISION",
         .help = "Feature: cn/gpu divides in six instructions, once that is proved exact on the device.",
         .access = field<&Settings::short_division>, .kind = Kind::flag, .most = 1, .candidates = {0, 1},
         .matters = vendor_paths_for_cn_gpu},
        {.key = "register_tuples", .define = "USE_REGISTER_TUPLES",
         .help = "Feature: cn/gpu keeps its floats where RDNA 3 and 4 can issue two operations at once.",
         .access = field<&Settings::register_tuples>, .kind = Kind::flag, .most = 1, .candidates = {0, 1},
         .matters = vendor_paths_for_cn_gpu},
        {.key = "cn2_key_first", .define = "CN2_KEY_FIRST",
         .help = "Quirk for the legacy Tahiti and Pitcairn compiler: the fold loads its key before the text.",
         .access = field<&Settings::cn2_key_first>, .kind = Kind::flag, .most = 1},
        {.key = "launch_ms", .help = "Longest wanted kernel launch, in milliseconds.",
         .access = field<&Settings::launch_ms>, .least = 1, .most = 10000},
        {.key = "deadline_ms", .help = "A launch that takes longer than this counts as a hang.",
         .access = field<&Settings::deadline_ms>, .least = 100, .most = 3600000},
    };
    // clang-format on
}

}  // namespace

std::span<const Knob> knobs() {
    static const auto& all = *new std::vector<Knob>{make_knobs()};  // Never destroyed: mining may outlast main().
    return all;
}

std::span<const std::string_view> knob_groups() {
    // clang-format off
    static constexpr auto groups = std::to_array<std::string_view>({
        "intensity",
        "vendor_paths",
        "lanes",
        "regenerate",
        "fill_worksize",
        "fill_tables fill_worksize",  // Large tables pay only when a large work-group shares them.
        "fill_lanes",
        "streams",
        "worksize",
        "unroll",
        "tables worksize",
        "intensity worksize",         // Each compute unit keeps as many work-groups.
        "intensity streams",          // Each stream keeps its size.
    });
    // clang-format on
    return groups;
}

}  // namespace cnocl
