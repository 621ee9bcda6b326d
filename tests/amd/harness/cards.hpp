#pragma once

#include <string>
#include <vector>

#include "backend/core/algorithm.hpp"
#include "backend/core/settings.hpp"
#include "opencl/runtime/description.hpp"

namespace cnocl::test {

/// A typical card for one of clang's targets, as one driver describes it.
struct AmdCard {
    std::string target;
    opencl::Description description;

    /// "driver" where the driver announces exact division, as AMD's does, and "mesa" where it does not.
    [[nodiscard]] std::string division() const { return description.exact_division ? "driver" : "mesa"; }
    [[nodiscard]] bool is_rdna() const { return target.starts_with("gfx1"); }
};

/// Each target twice: under AMD's driver and under Mesa.
[[nodiscard]] const std::vector<AmdCard>& amd_cards();

/// Throws if there is none.
[[nodiscard]] const AmdCard& amd_card(const std::string& target, const std::string& division);

/// The chip that Mesa knows by this name, such as "vega10", under rusticl. Throws if there is none.
[[nodiscard]] AmdCard rusticl_card(const std::string& name);

/// The target's card under ROCm, whichever of AMD's drivers amd_card() gives it. Throws if there is none.
[[nodiscard]] AmdCard rocm_card(const std::string& target);

/// TeraScale has other machine code, so its programs are compiled for Tahiti, and their counts mean nothing.
[[nodiscard]] AmdCard terascale_card();

/// What the device runs with no config, but with the intensity of one work-group.
[[nodiscard]] Settings default_settings(const opencl::Description& device, const Algorithm& algorithm);

}  // namespace cnocl::test
