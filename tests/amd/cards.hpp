#pragma once

#include <string>
#include <vector>

#include "backend/gpus/limits.hpp"
#include "backend/plan/plan.hpp"

namespace cnocl::test {

/// A typical card for one of clang's targets.
struct AmdCard {
    std::string target;
    opencl::Description description;

    [[nodiscard]] bool is_rdna() const { return target.starts_with("gfx1"); }
    [[nodiscard]] Settings settings(const Algorithm& algorithm) const {
        return make_plan(description, algorithm).streams.front().settings;
    }
};

inline std::vector<AmdCard> amd_cards() {
    const auto card = [](const char* target, const char* name, std::uint32_t units, std::uint64_t mib,
                         std::uint64_t local_kib) {
        // The two oldest stand for the drivers that refuse exact division.
        const bool exact_division = mib >= 4096;
        return AmdCard{target,
                       {.device_name = name,
                        .device_type = "GPU",
                        .compute_units = units,
                        .global_mem = mib * mebibyte,
                        .max_alloc = mib * mebibyte * 7 / 10,
                        .local_mem = local_kib * 1024,
                        .max_work_group_size = 256,
                        .exact_division = exact_division}};
    };
    return {card("tahiti", "Tahiti", 32, 3013, 32),   card("pitcairn", "Pitcairn", 20, 2048, 32),
            card("hawaii", "Hawaii", 44, 4096, 32),   card("polaris10", "Ellesmere", 36, 8192, 32),
            card("gfx900", "gfx900", 56, 8176, 64),   card("gfx906", "gfx906", 60, 16368, 64),
            card("gfx1010", "gfx1010", 20, 8176, 64), card("gfx1030", "gfx1030", 36, 16368, 64),
            card("gfx1100", "gfx1100", 48, 24560, 64)};
}

/// The settings but for the intensity, which reaches no kernel.
inline Settings compiled_part(Settings settings) {
    settings.intensity = settings.worksize;
    return settings;
}

}  // namespace cnocl::test
