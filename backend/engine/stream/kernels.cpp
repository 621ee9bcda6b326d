#include "backend/engine/stream/kernels.hpp"

#include <fmt/core.h>

#include <future>
#include <utility>

#include "backend/engine/stream/batch_format.hpp"
#include "backend/gpus/quirks.hpp"
#include "backend/plan/defines.hpp"
#include "opencl/runtime/program.hpp"

namespace cnocl {

const char* kernel_file(const Algorithm& algorithm, Phase phase) {
    constexpr PerPhase<const char*> aes_files{{"cn0.cl", "cn1.cl", "cn2.cl", "finalize.cl"}};
    constexpr PerPhase<const char*> gpu_files{{"cn0_gpu.cl", "cn1_gpu.cl", "cn2.cl", "finalize.cl"}};
    return algorithm.base == Base::gpu ? gpu_files[phase] : aes_files[phase];
}

opencl::Defines with_program(opencl::Defines defines, std::uint64_t height) {
    std::string& steps = defines["PROGRAM_STEPS"];
    for (const reference::Instruction& instruction : reference::generate_program(height)) {
        const auto [code, addend] = batch_format::encode(instruction);
        steps += fmt::format("EXECUTE({:#x}U, {:#x}U) ", code, addend);
    }
    return defines;
}

Kernels::Kernels(cl::Context context, opencl::Device device, const Algorithm& algorithm, const Settings& settings,
                 std::span<const std::shared_ptr<Kernels>> earlier)
    : context_{std::move(context)},
      device_{std::move(device)},
      algorithm_{algorithm},
      defines_{kernel_defines(device_.description, algorithm, settings)},
      heights_{label(device_.description), [this](std::uint64_t height) { return compile_height(height); }} {
    const std::launch policy =
        driver_quirks(device_.description).serial_compiler ? std::launch::deferred : std::launch::async;
    PerPhase<std::future<std::shared_ptr<Program>>> builds;
    for (const Phase phase : all_phases) {
        builds[phase] = std::async(policy, [&, phase] { return program_for(phase, settings, earlier); });
    }
    for (const Phase phase : all_phases) programs_[phase] = builds[phase].get();
}

bool Kernels::serve(const Algorithm& algorithm, const Settings& settings) const {
    return algorithm == algorithm_ && kernel_defines(device_.description, algorithm, settings) == defines_;
}

// On AMD's older Windows drivers a program's first clCreateKernel waits for every build in the process. So kernels are
// created here and in compile_height(), on the thread that built them, and never on the one that feeds the device.
std::shared_ptr<Kernels::Program> Kernels::program_for(Phase phase, const Settings& settings,
                                                       std::span<const std::shared_ptr<Kernels>> earlier) const {
    const opencl::Description& device = device_.description;
    Program program{
        opencl::assemble(opencl::kernel_files(), kernel_file(algorithm_, phase), defines_),
        phase == Phase::cn1 ? mix_options(device, algorithm_, settings) : kernel_options(device, algorithm_)};
    for (const std::shared_ptr<Kernels>& other : earlier) {
        const std::shared_ptr<Program>& built = other->programs_[phase];
        if (built->source == program.source && built->options == program.options) return built;
    }
    const cl::Program built = opencl::build_program(context_, device_, program.source, program.options);
    for (const Stage& stage : stages_of(device, algorithm_, settings)) {
        if (stage.phase == phase) program.kernels[stage.kernel].handle = cl::Kernel{built, stage.kernel};
    }
    return std::make_shared<Program>(std::move(program));
}

cl::Kernel Kernels::compile_height(std::uint64_t height) const {
    const std::string source =
        opencl::assemble(opencl::kernel_files(), kernel_file(algorithm_, Phase::cn1), with_program(defines_, height));
    const std::string& options = programs_[Phase::cn1]->options;
    return {opencl::build_program(context_, device_, source, options, opencl::Caching::never), main_loop_kernel};
}

cl::Kernel Kernels::build(const char* file, const char* kernel) const {
    const std::string source = opencl::assemble(opencl::kernel_files(), file, defines_);
    return {opencl::build_program(context_, device_, source, programs_[Phase::cn0]->options), kernel};
}

}  // namespace cnocl
