#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "backend/core/algorithm.hpp"
#include "backend/core/knobs.hpp"
#include "backend/core/settings.hpp"
#include "opencl/runtime/description.hpp"

/// The one place that decides which of its faster instructions a device's kernels use.
namespace cnocl {

/// Which file of opencl/kernels/arch a device's compiler takes. The numbers are those of arch.cl.
enum class Arch { portable, nvidia, amd, intel, khronos };

[[nodiscard]] Arch arch_of(const opencl::Description& device);

/// A faster way to do one step, which a flag in Settings can turn off.
struct Feature {
    std::string_view key;  ///< Of that flag's knob.

    /// Whether the device should have it, going by its description.
    bool (*offered)(const opencl::Description&);

    /// Whether the description leaves doubt, so that it must be tried on the device before use.
    bool (*needs_trial)(const opencl::Description&);

    [[nodiscard]] const Knob& knob() const;
};

/// The one most likely to meet a driver's bug comes first.
[[nodiscard]] std::span<const Feature> all_features();

/// Throws std::logic_error if there is none.
[[nodiscard]] const Feature& feature_named(std::string_view key);

/// True if the device offers the feature, the settings allow it and the algorithm's kernels have a use for it.
[[nodiscard]] bool uses_feature(const opencl::Description& device, const Algorithm& algorithm, const Settings& settings,
                                const Feature& feature);

/// Turns off the first feature that is in use and returns its key; nothing if none is left.
std::optional<std::string_view> drop_one_feature(const opencl::Description& device, const Algorithm& algorithm,
                                                 Settings& settings);

}  // namespace cnocl
