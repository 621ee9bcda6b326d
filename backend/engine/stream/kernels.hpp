#pragma once

#include <cstdint>
#include <deque>
#include <future>
#include <map>
#include <optional>
#include <string>

#include "backend/core/algorithm.hpp"
#include "backend/core/settings.hpp"
#include "backend/engine/statistics.hpp"
#include "backend/engine/stream/launch_sizer.hpp"
#include "opencl/runtime/device.hpp"
#include "opencl/runtime/program.hpp"
#include "opencl/runtime/source.hpp"

namespace cnocl {

/// The .cl file that holds a phase's kernels.
[[nodiscard]] const char* kernel_file(const Algorithm& algorithm, Phase phase);

/// The defines that compile a height's cn/r program into cn1.
[[nodiscard]] opencl::Defines with_program(opencl::Defines defines, std::uint64_t height);

/// The compiled programs for one algorithm and one set of defines, and their pace. For use by one thread.
class Kernels {
public:
    /// Builds the four phases side by side, or loads them from the disk cache.
    Kernels(cl::Context context, opencl::Device device, const Algorithm& algorithm, const Settings& settings);

    [[nodiscard]] const cl::Context& context() const { return context_; }
    [[nodiscard]] const opencl::Device& device() const { return device_; }
    [[nodiscard]] const Algorithm& algorithm() const { return algorithm_; }

    /// Whether these settings would build the same programs.
    [[nodiscard]] bool serve(const Settings& settings) const;

    /// cn/r's cn1 here is an interpreter, which runs any height.
    [[nodiscard]] const cl::Program& program(Phase phase) const { return programs_[phase]; }

    /// cn/r's cn1 with this height's program compiled in, if that is ready. Never blocks: it has the height built in
    /// the background, and then the next one.
    [[nodiscard]] std::optional<cl::Program> find_height(std::uint64_t height);

    /// From now on find_height finds nothing and builds nothing.
    void keep_interpreting() { compiles_heights_ = false; }

    /// Builds a height now, for find_height to find.
    void build_height(std::uint64_t height);

    /// What all streams that use these programs have learnt about the kernel of this name.
    [[nodiscard]] LaunchSizer& pace(std::string_view kernel) { return paces_[kernel]; }

    /// Another kernel file, with the same defines.
    [[nodiscard]] cl::Program build(const char* file) const { return build(file, defines_, opencl::Caching::on_disk); }

private:
    struct Height {
        std::uint64_t height = 0;
        std::optional<cl::Program> program;  ///< Empty if the build failed.
    };

    [[nodiscard]] cl::Program build(const char* file, const opencl::Defines& defines, opencl::Caching caching) const;
    [[nodiscard]] cl::Program compile_height(std::uint64_t height) const;
    void start_height(std::uint64_t height);

    cl::Context context_;
    opencl::Device device_;
    Algorithm algorithm_;
    opencl::Defines defines_;
    std::string mix_options_;
    PerPhase<cl::Program> programs_;
    std::map<std::string_view, LaunchSizer> paces_;
    bool compiles_heights_ = true;
    std::deque<Height> heights_;
    std::future<Height> building_;  ///< Last, so that a build ends before the members that it reads.
};

}  // namespace cnocl
