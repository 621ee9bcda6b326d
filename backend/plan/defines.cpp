#include "backend/plan/defines.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "backend/core/knobs.hpp"
#include "backend/gpus/family.hpp"
#include "backend/gpus/features.hpp"
#include "backend/gpus/quirks.hpp"
#include "backend/plan/resources.hpp"
#include "support/error.hpp"

namespace cnocl {

opencl::Defines kernel_defines(const opencl::Description& device, const Algorithm& algorithm,
                               const Settings& settings) {
    const Quirks& quirks = algorithm.quirks;
    if ((algorithm.base == Base::gpu || quirks.float_step) && !device.rounds_to_nearest) {
        throw Error{Status::unsupported,
                    fmt::format("{} cannot compute {}: its floats do not round to nearest; use another algorithm",
                                label(device), algorithm.name)};
    }

    opencl::Defines defines;
    const auto define = [&](std::string_view name, std::uint32_t value) {
        defines[std::string{name}] = std::to_string(value);
    };
    const auto flag = [&](std::string_view name, bool on) { define(name, on ? 1 : 0); };

    // A knob without effect takes its default, so that it never causes another build.
    for (const Knob& knob : knobs()) {
        const bool matters = knob.matters(algorithm, settings);
        if (!knob.define.empty()) define(knob.define, knob.access.get(matters ? settings : Settings{}));
    }
    define("LANES", mix_lanes(algorithm, settings));
    define("REGISTERS", mix_registers(device, algorithm, settings));
    define("ROW_LANES", row_lanes(device, settings));
    flag("EXCHANGE_IN_TABLES", exchanges_in_tables(device, settings));
    define("GPU_FILL_HASHES", algorithm.base == Base::gpu ? gpu_fill_hashes(settings) : 0);
    define("CHUNK_HASHES", 1);
    if (settings.layout == Layout::chunked) {
        define("CHUNK_HASHES", settings.worksize);
        define("CHUNK_BYTES", std::min(settings.chunk_bytes, stored_bytes(algorithm, settings)));
    }

    define("CN_STORED_BYTES", stored_bytes(algorithm, settings));
    define("CN_PAD_BYTES", algorithm.scratchpad_bytes);
    define("CN_MASK", algorithm.mask);
    flag("CN_TWEAK", algorithm.base == Base::v1);
    flag("CN_SHUFFLE", algorithm.base == Base::v2);
    flag("CN_GPU", algorithm.base == Base::gpu);
    flag("CN_PROGRAM", quirks.program);
    flag("CN_XORLO", quirks.xorlo);
    flag("CN_REVERSE", quirks.reverse);
    flag("CN_FLOAT", quirks.float_step);
    flag("CN_HEAVY", quirks.heavy);
    flag("CN_TUBE", quirks.tube);
    flag("CN_INVERT", quirks.invert);

    for (const Feature& feature : all_features()) {
        flag(feature.knob().define, uses_feature(device, algorithm, settings, feature));
    }
    define("ARCH", static_cast<std::uint32_t>(settings.vendor_paths ? arch_of(device) : Arch::portable));
    define("AMD_GENERATION", family_of(device).amd_generation);
    flag("HAS_EXACT_DIVISION", device.exact_division);
    flag("PLAIN_INLINE", driver_quirks(device).forced_inlining_spills);
    return defines;
}

std::string kernel_options(const opencl::Description& device, const Algorithm& algorithm) {
    std::vector<std::string_view> options;
    // OpenCL C 1.2 declares no sub-group functions.
    if (arch_of(device) == Arch::khronos) options.emplace_back("-cl-std=CL3.0");
    // Only a cn/gpu line with the same word zero in all four blocks needs subnormal floats, and AMD's compilers spend
    // four instructions on them in each portable reciprocal. Under AMD's driver from RDNA 3 on, cn/gpu has none.
    const bool keeps_subnormals = family_of(device).amd_generation == 0 ||
                                  (algorithm.base == Base::gpu && feature_named("register_tuples").offered(device));
    if (!keeps_subnormals) options.emplace_back("-cl-denorms-are-zero");
    if (algorithm.base == Base::gpu && device.exact_division) {
        options.emplace_back("-cl-fp32-correctly-rounded-divide-sqrt");
    }
    return fmt::format("{}", fmt::join(options, " "));
}

std::string mix_options(const opencl::Description& device, const Algorithm& algorithm, const Settings& settings) {
    const std::uint32_t registers = mix_registers(device, algorithm, settings);
    std::string common = kernel_options(device, algorithm);
    if (registers == 0) return common;
    return fmt::format("{}{}-cl-nv-maxrregcount={}", common, common.empty() ? "" : " ", registers);
}

}  // namespace cnocl
