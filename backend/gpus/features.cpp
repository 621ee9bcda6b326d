#include "backend/gpus/features.hpp"

#include <array>
#include <cstdint>
#include <stdexcept>
#include <string>

#include "backend/core/knob_values.hpp"
#include "backend/gpus/family.hpp"
#include "backend/gpus/quirks.hpp"

namespace cnocl {
namespace {

using opencl::Description;

// NVIDIA's compute capabilities that brought each PTX instruction.
constexpr std::uint32_t first_with_shfl = 30;
constexpr std::uint32_t first_with_shf = 32;
constexpr std::uint32_t first_with_lop3 = 50;
constexpr std::uint32_t first_with_dp4a = 61;

/// AMD's own drivers have two compilers, and only "LC" is clang. They give RDNA chips, named "gfx1...", no other.
bool has_amd_clang(const Description& device) {
    return device.driver_version.find("LC") != std::string::npos || device.device_name.starts_with("gfx1");
}

bool is_rdna3_or_later(const Description& device) {
    return arch_of(device) == Arch::amd && !is_clover(device) && family_of(device).amd_generation >= 11;
}

bool offers_shuffles(const Description& device) {
    const Arch arch = arch_of(device);
    return arch == Arch::nvidia ? device.nv_compute_capability >= first_with_shfl : arch != Arch::portable;
}

/// Of AMD's chips before RDNA 2, only a few have the instruction.
bool offers_byte_dot(const Description& device) {
    const bool is_rdna2 = arch_of(device) == Arch::amd && !is_clover(device) && family_of(device).name == "rdna2";
    return device.nv_compute_capability >= first_with_dp4a || is_rdna2 || is_rdna3_or_later(device);
}

bool offers_short_division(const Description& device) {
    const Family::Fma fma = family_of(device).fma;
    return fma == Family::Fma::all || (fma == Family::Fma::all_but_rusticl && !is_rusticl(device));
}

bool offers_funnel_shifts(const Description& device) {
    return device.nv_compute_capability >= first_with_shf;
}

/// On AMD's chips this is plain OpenCL C, so it needs no particular driver.
bool offers_bit_select(const Description& device) {
    return device.nv_compute_capability >= first_with_lop3 || family_of(device).amd_generation != 0;
}

bool always_tried(const Description& /*device*/) {
    return true;
}

bool never_tried(const Description& /*device*/) {
    return false;
}

/// The compute capability says exactly which PTX instructions there are.
bool tried_unless_ptx(const Description& device) {
    return arch_of(device) != Arch::nvidia;
}

constexpr std::array feature_table{
    Feature{"register_tuples", is_rdna3_or_later, always_tried},
    Feature{"shuffles", offers_shuffles, tried_unless_ptx},
    Feature{"byte_dot", offers_byte_dot, tried_unless_ptx},
    Feature{"short_division", offers_short_division, always_tried},
    Feature{"funnel_shifts", offers_funnel_shifts, never_tried},
    Feature{"bit_select", offers_bit_select, never_tried},
};

}  // namespace

Arch arch_of(const Description& device) {
    if (device.nv_compute_capability != 0) return Arch::nvidia;
    const std::uint32_t amd_generation = family_of(device).amd_generation;
    if (is_rusticl(device)) {
        // On other chips, rusticl's sub-groups may be smaller than a team. Before gfx8 it has no instruction for a
        // shuffle, and copies the 64 lanes one by one, which costs far more than local memory.
        const bool shuffles = amd_generation >= 8 && device.has_extension("cl_khr_subgroup_shuffle");
        return shuffles ? Arch::khronos : Arch::portable;
    }
    if (amd_generation != 0) return is_clover(device) || has_amd_clang(device) ? Arch::amd : Arch::portable;
    const bool intel =
        device.has_extension("cl_intel_subgroups") && device.has_extension("cl_intel_required_subgroup_size");
    return intel ? Arch::intel : Arch::portable;
}

const Knob& Feature::knob() const {
    return *find_knob(key);
}

std::span<const Feature> all_features() {
    return feature_table;
}

const Feature& feature_named(std::string_view key) {
    for (const Feature& feature : feature_table) {
        if (feature.key == key) return feature;
    }
    throw std::logic_error{"there is no feature " + std::string{key}};
}

bool uses_feature(const Description& device, const Algorithm& algorithm, const Settings& settings,
                  const Feature& feature) {
    const Knob& knob = feature.knob();
    return knob.access.get(settings) != 0 && knob.matters(algorithm, settings) && feature.offered(device);
}

std::optional<std::string_view> drop_one_feature(const Description& device, const Algorithm& algorithm,
                                                 Settings& settings) {
    for (const Feature& feature : feature_table) {
        if (!uses_feature(device, algorithm, settings, feature)) continue;
        feature.knob().access.set(settings, 0);
        return feature.key;
    }
    return std::nullopt;
}

}  // namespace cnocl
