#include "tests/amd/harness/cards.hpp"

#include <fmt/core.h>

#include <array>
#include <stdexcept>

#include "backend/gpus/limits.hpp"
#include "backend/plan/plan.hpp"

namespace cnocl::test {
namespace {

struct Chip {
    const char* target;
    const char* amd_name;
    const char* amd_driver;  ///< Only those marked LC compile with LLVM.
    const char* mesa_name;
    bool clover;  ///< In place of rusticl.
    std::uint32_t compute_units;
    std::uint64_t memory_mib;
};

// Where several drivers are in use for a generation, its chips have one each.
// clang-format off
constexpr std::array chips{
    Chip{"tahiti",    "Tahiti",    "2841.4",             "tahiti",    false, 32, 3013},
    Chip{"pitcairn",  "Pitcairn",  "2841.4",             "pitcairn",  true,  20, 2048},
    Chip{"hawaii",    "Hawaii",    "1912.5 (VM)",        "hawaii",    true,  44, 4096},
    Chip{"polaris10", "gfx803",    "3241.0 (HSA1.1,LC)", "polaris10", false, 36, 8192},
    Chip{"gfx900",    "gfx900",    "2766.4 (PAL,HSAIL)", "vega10",    false, 56, 8176},
    Chip{"gfx906",    "gfx906",    "3452.0 (HSA1.1,LC)", "vega20",    true,  60, 16368},
    Chip{"gfx1010",   "gfx1010",   "3444.0 (PAL,LC)",    "navi10",    false, 40, 8176},
    Chip{"gfx1030",   "gfx1030",   "3452.0 (HSA1.1,LC)", "navi21",    false, 72, 16368},
    Chip{"gfx1100",   "gfx1100",   "3649.0 (HSA1.1,LC)", "navi31",    false, 96, 24560},
    Chip{"gfx1201",   "gfx1201",   "3649.0 (HSA1.1,LC)", "gfx1201",   false, 64, 16304},
};
// clang-format on

AmdCard under_any_driver(const Chip& chip) {
    return {chip.target,
            {.device_type = "GPU",
             .vendor_id = 0x1002,
             .compute_units = chip.compute_units,
             .global_mem = chip.memory_mib * mebibyte,
             .max_alloc = chip.memory_mib * mebibyte * 7 / 10,
             .local_mem = 65536,
             .max_work_group_size = 256}};
}

AmdCard under_amd(const Chip& chip) {
    AmdCard card = under_any_driver(chip);
    opencl::Description& device = card.description;
    device.platform_name = "AMD Accelerated Parallel Processing";
    device.platform_vendor = device.device_vendor = "Advanced Micro Devices, Inc.";
    device.device_name = chip.amd_name;
    device.driver_version = chip.amd_driver;
    device.extensions = {"cl_khr_fp64", "cl_amd_device_attribute_query", "cl_amd_media_ops", "cl_amd_media_ops2"};
    device.exact_division = true;
    if (!device.device_name.starts_with("gfx")) device.local_mem = 32768;
    if (card.is_rdna()) device.compute_units /= 2;  // This driver counts pairs.
    return card;
}

AmdCard under_mesa(const Chip& chip) {
    AmdCard card = under_any_driver(chip);
    opencl::Description& device = card.description;
    device.platform_name = chip.clover ? "Clover" : "rusticl";
    device.platform_vendor = chip.clover ? "Mesa" : "Mesa/X.org";
    device.device_vendor = "AMD";
    device.device_name = fmt::format("AMD Radeon Graphics (radeonsi, {}, {}, DRM 3.61, 6.12.0)", chip.mesa_name,
                                     chip.clover ? "LLVM 19.1.7" : "ACO");
    device.device_version = chip.clover ? "OpenCL 1.1 Mesa 25.0.7" : "OpenCL 3.0 ";
    device.driver_version = "25.0.7";
    if (!chip.clover) device.extensions = {"cl_khr_subgroup_shuffle", "cl_khr_subgroup_shuffle_relative"};
    if (!chip.clover) device.max_work_group_size = 1024;
    if (card.target == "tahiti" || card.target == "pitcairn") device.local_mem = 32768;
    return card;
}

}  // namespace

const std::vector<AmdCard>& amd_cards() {
    static const std::vector<AmdCard> cards = [] {
        std::vector<AmdCard> all;
        for (const Chip& chip : chips) all.insert(all.end(), {under_amd(chip), under_mesa(chip)});
        return all;
    }();
    return cards;
}

const AmdCard& amd_card(const std::string& target, const std::string& division) {
    for (const AmdCard& card : amd_cards()) {
        if (card.target == target && card.division() == division) return card;
    }
    throw std::invalid_argument{fmt::format("there is no card {} with division {}", target, division)};
}

AmdCard rusticl_card(const std::string& name) {
    for (Chip chip : chips) {
        chip.clover = false;
        if (chip.mesa_name == name) return under_mesa(chip);
    }
    throw std::invalid_argument{"there is no chip " + name};
}

AmdCard rocm_card(const std::string& target) {
    for (Chip chip : chips) {
        if (chip.target != target) continue;
        if (target == "hawaii") chip.amd_name = "gfx701";
        chip.amd_driver = "3590.0 (HSA1.1,LC)";
        return under_amd(chip);
    }
    throw std::invalid_argument{"there is no target " + target};
}

AmdCard terascale_card() {
    AmdCard card = under_amd({"tahiti", "Cayman", "1800.8", "cayman", true, 24, 2048});
    card.description.exact_division = false;
    return card;
}

Settings default_settings(const opencl::Description& device, const Algorithm& algorithm) {
    Settings settings = make_plan(device, algorithm).streams.at(0).settings;
    settings.intensity = settings.worksize;
    return settings;
}

}  // namespace cnocl::test
