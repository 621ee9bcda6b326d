#pragma once

#include <future>
#include <memory>
#include <vector>

#include "backend/engine/stream/kernels.hpp"

namespace cnocl {

/// Whether kernels are tested before their first use, as they are for mining.
enum class SelfTest { on, off };

/// An OpenCL context with the kernels that were last used in it, so that going back to an algorithm or a plan builds
/// nothing. For use by one thread.
class KernelCache {
public:
    KernelCache(opencl::Device device, SelfTest test);

    [[nodiscard]] const cl::Context& context() const { return context_; }

    /// Throws cl::Error, or Error: build_failed, or wrong_result if the test fails.
    [[nodiscard]] std::shared_ptr<Kernels> get(const Algorithm& algorithm, const Settings& settings);

    /// Has them built on another thread, one set at a time. True once get() would not have to wait for the compiler.
    [[nodiscard]] bool build_ahead(const Algorithm& algorithm, const Settings& settings);

private:
    struct BuildAhead {
        Algorithm algorithm;
        opencl::Defines defines;
        std::future<std::shared_ptr<Kernels>> kernels;
    };

    [[nodiscard]] std::vector<BuildAhead>::iterator find_ahead(const Algorithm& algorithm, const Settings& settings);

    opencl::Device device_;
    cl::Context context_;
    SelfTest test_;
    std::vector<std::shared_ptr<Kernels>> kernels_;  ///< The most recently used is last.
    std::vector<BuildAhead> ahead_;                  ///< Only the last may be unfinished.
};

}  // namespace cnocl
