#include "backend/engine/stream/kernels.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "backend/engine/stream/batch_format.hpp"
#include "backend/plan/defines.hpp"
#include "support/log.hpp"

namespace cnocl {
namespace {

/// Enough for two workers at different heights, each with its next.
constexpr std::size_t most_heights = 4;

}  // namespace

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

Kernels::Kernels(cl::Context context, opencl::Device device, const Algorithm& algorithm, const Settings& settings)
    : context_{std::move(context)},
      device_{std::move(device)},
      algorithm_{algorithm},
      defines_{kernel_defines(device_.description, algorithm, settings)},
      mix_options_{mix_options(device_.description, algorithm, settings)} {
    // Oclgrind's compiler is not thread-safe.
    const std::launch policy =
        device_.description.platform_name == "Oclgrind" ? std::launch::deferred : std::launch::async;
    PerPhase<std::future<cl::Program>> builds;
    for (const Phase phase : all_phases) {
        builds[phase] = std::async(policy, [this, phase] { return build(kernel_file(algorithm_, phase)); });
    }
    for (const Phase phase : all_phases) programs_[phase] = builds[phase].get();
}

bool Kernels::serve(const Settings& settings) const {
    return kernel_defines(device_.description, algorithm_, settings) == defines_;
}

std::optional<cl::Program> Kernels::find_height(std::uint64_t height) {
    if (!compiles_heights_) return std::nullopt;
    if (building_.valid() && building_.wait_for(std::chrono::seconds{0}) == std::future_status::ready) {
        heights_.push_back(building_.get());
    }
    const auto known = [this](std::uint64_t wanted) { return std::ranges::find(heights_, wanted, &Height::height); };
    const auto found = known(height);
    std::optional<cl::Program> program = found == heights_.end() ? std::nullopt : found->program;
    if (!building_.valid()) {
        if (found == heights_.end()) {
            start_height(height);
        } else if (known(height + 1) == heights_.end()) {
            start_height(height + 1);
        }
    }
    return program;
}

void Kernels::build_height(std::uint64_t height) {
    if (std::ranges::find(heights_, height, &Height::height) != heights_.end()) return;
    if (heights_.size() >= most_heights) heights_.pop_front();
    heights_.push_back({height, compile_height(height)});
}

cl::Program Kernels::build(const char* file, const opencl::Defines& defines, opencl::Caching caching) const {
    const bool mix = std::string_view{file} == kernel_file(algorithm_, Phase::cn1);
    return opencl::build_program(context_, device_, opencl::assemble(opencl::kernel_files(), file, defines),
                                 mix ? mix_options_ : kernel_options(device_.description, algorithm_), caching);
}

cl::Program Kernels::compile_height(std::uint64_t height) const {
    return build(kernel_file(algorithm_, Phase::cn1), with_program(defines_, height), opencl::Caching::never);
}

void Kernels::start_height(std::uint64_t height) {
    // Releasing a program can wait for the device, so the oldest one is released in the background too.
    std::deque<Height> retired;
    while (heights_.size() >= most_heights) {
        retired.push_back(std::move(heights_.front()));
        heights_.pop_front();
    }
    building_ = std::async(std::launch::async, [this, height, retired = std::move(retired)]() mutable {
        retired.clear();
        try {
            return Height{height, compile_height(height)};
        } catch (const std::exception& error) {
            log::warning("{}: cn/r height {} stays interpreted, which is slower: {}", label(device_.description),
                         height, error.what());
            return Height{height, std::nullopt};
        }
    });
}

}  // namespace cnocl
