#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "backend/core/algorithm.hpp"
#include "backend/core/phase.hpp"
#include "backend/core/settings.hpp"
#include "backend/engine/stream/compiled_heights.hpp"
#include "backend/engine/stream/launch_sizer.hpp"
#include "backend/engine/stream/stages.hpp"
#include "opencl/runtime/device.hpp"
#include "opencl/runtime/source.hpp"

namespace cnocl {

/// The .cl file that holds a phase's kernels.
[[nodiscard]] const char* kernel_file(const Algorithm& algorithm, Phase phase);

/// The defines that compile a height's cn/r program into cn1.
[[nodiscard]] opencl::Defines with_program(opencl::Defines defines, std::uint64_t height);

/// The compiled kernels for one algorithm and one set of defines. Streams share them, all on one thread.
class Kernels {
public:
    struct Kernel {
        cl::Kernel handle;
        LaunchSizer sizer;
    };

    /// Builds the four phases side by side, or loads them from the disk cache. A phase that one of the `earlier`
    /// kernels of this context has built from the same text is shared with it.
    Kernels(cl::Context context, opencl::Device device, const Algorithm& algorithm, const Settings& settings,
            std::span<const std::shared_ptr<Kernels>> earlier = {});

    [[nodiscard]] const cl::Context& context() const { return context_; }
    [[nodiscard]] const opencl::Device& device() const { return device_; }
    [[nodiscard]] const Algorithm& algorithm() const { return algorithm_; }

    /// Whether these would build the same kernels.
    [[nodiscard]] bool serve(const Algorithm& algorithm, const Settings& settings) const;

    /// cn/r's main loop here is an interpreter, which runs any height.
    [[nodiscard]] Kernel& of(const Stage& stage) { return programs_[stage.phase]->kernels.at(stage.kernel); }
    [[nodiscard]] CompiledHeights& heights() { return heights_; }

    /// A kernel from another file, built with the same defines.
    [[nodiscard]] cl::Kernel build(const char* file, const char* kernel) const;

private:
    /// One phase's kernels, and what they were built from.
    struct Program {
        std::string source;
        std::string options;
        std::map<std::string_view, Kernel> kernels;
    };

    [[nodiscard]] std::shared_ptr<Program> program_for(Phase phase, const Settings& settings,
                                                       std::span<const std::shared_ptr<Kernels>> earlier) const;
    [[nodiscard]] cl::Kernel compile_height(std::uint64_t height) const;

    cl::Context context_;
    opencl::Device device_;
    Algorithm algorithm_;
    opencl::Defines defines_;
    PerPhase<std::shared_ptr<Program>> programs_;
    CompiledHeights heights_;  ///< Last, because its builds read the members above.
};

}  // namespace cnocl
