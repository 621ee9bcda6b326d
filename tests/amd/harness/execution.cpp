#include "tests/amd/harness/execution.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "backend/core/words.hpp"
#include "backend/plan/resources.hpp"
#include "backend/reference/hash.hpp"
#include "tests/amd/harness/clang.hpp"
#include "tests/amd/interpreter/launch.hpp"

namespace cnocl::test {
namespace {

/// BATCH_PARAMETERS of opencl/kernels/batch.cl.
struct Arguments {
    amd::Wide slots, input, output;
    std::array<amd::Wide, most_buffers> scratchpads;
    std::uint32_t buffer_hashes, hashes, begin, end;
};

/// One batch in the interpreter's memory.
class Batch {
public:
    Batch(const MachineCode& code, std::uint32_t hashes) {
        const BatchBuffers buffers = batch_buffers(code.job, code.settings, hashes);
        arguments_.slots = memory_.add(buffers.slots);
        arguments_.input = memory_.add(buffers.input);
        arguments_.output = memory_.add(buffers.output);
        arguments_.scratchpads.fill(
            memory_.add(Bytes(std::size_t{hashes} * stored_bytes(code.job.algorithm, code.settings))));
        arguments_.buffer_hashes = arguments_.hashes = hashes;
    }

    /// A long kernel runs in four launches. The third has twice the steps of the second and the same start-up, so the
    /// difference between them is the cost of the loop alone.
    LoopCounts run(const Stage& stage, const std::string& assembly) {
        constexpr std::uint32_t unit = 8;
        const amd::Kernel kernel{assembly, stage.kernel, memory_};
        if (stage.steps < 4 * unit) {
            launch(kernel, stage, 0, stage.steps);
            return {};
        }
        launch(kernel, stage, 0, unit);
        const amd::Counts shorter = launch(kernel, stage, unit, 2 * unit);
        const amd::Counts longer = launch(kernel, stage, 2 * unit, 4 * unit);
        if (stage.steps > 4 * unit) launch(kernel, stage, 4 * unit, stage.steps);
        const auto per_step = [&](std::uint64_t amd::Counts::*count) {
            return (static_cast<double>(longer.*count) - static_cast<double>(shorter.*count)) /
                   static_cast<double>(unit * longer.waves);
        };
        return {.slots = per_step(&amd::Counts::slots),
                .barriers = per_step(&amd::Counts::barriers),
                .hashes_per_wave = std::min(stage.group_hashes, kernel.wave_lanes() / stage.lanes),
                .resources = kernel.resources};
    }

    std::vector<Hash> hashes() { return reported_hashes(memory_.at(arguments_.output, 1), arguments_.hashes); }

private:
    amd::Counts launch(const amd::Kernel& kernel, const Stage& stage, std::uint32_t begin, std::uint32_t end) {
        arguments_.begin = begin;
        arguments_.end = end;
        Bytes bytes(sizeof arguments_);
        store(bytes.data(), arguments_);
        const std::uint32_t groups = (arguments_.hashes + stage.group_hashes - 1) / stage.group_hashes;
        return amd::launch(kernel, memory_, bytes, groups, stage.group_hashes * stage.lanes);
    }

    amd::Memory memory_;
    Arguments arguments_{};
};

}  // namespace

Job brief_job(const Algorithm& algorithm) {
    const std::uint32_t bytes = algorithm.family() == "cn-pico" ? algorithm.scratchpad_bytes : 128 * 1024;
    return sample_job(algorithm.shrunken(bytes, algorithm.base == Base::gpu ? 48 : 500));
}

MachineCode compile_job(const AmdCard& card, const Job& job) {
    return compile_job(card, job, default_settings(card.description, algorithm_named(job.algorithm.name)));
}

MachineCode compile_job(const AmdCard& card, const Job& job, const Settings& settings) {
    MachineCode code{card, job, settings, {}};
    for (const Phase phase : all_phases) {
        Program program = program_for(card.description, job.algorithm, settings, phase, job.height);
        if (card.description.platform_name == "rusticl") program = adapted_from_rusticl(program);
        code.assembly[phase] = compile_for_amd(card.target, program);
    }
    return code;
}

std::optional<double> Execution::keccak_slots() const {
    constexpr int rounds_per_step = 3 * 24;
    if (algorithm_named(algorithm).base != Base::gpu) return std::nullopt;
    return fill.slots / rounds_per_step;
}

unsigned Execution::scratch_bytes() const {
    return std::max({fill.resources.scratch_bytes, mix.resources.scratch_bytes, fold.resources.scratch_bytes});
}

Execution execute(const MachineCode& code) {
    Execution execution{code.card.target, code.card.division(), std::string{code.job.algorithm.name}};
    const std::uint32_t hashes = std::lcm(code.settings.worksize, code.settings.fill_worksize);
    try {
        Batch batch{code, hashes};
        std::map<std::string, LoopCounts> counts;
        for (const Stage& stage : stages_of(code.job.algorithm, code.settings)) {
            counts[stage.kernel] = batch.run(stage, code.assembly[stage.phase]);
        }
        execution.fill = counts.at("cn0_fill");
        execution.mix = counts.at("cn1_mix");
        execution.fold = counts.at("cn2_fold");
        execution.hashes = batch.hashes();
    } catch (const amd::Fault& fault) {
        execution.fault = fault.what();
    }
    std::vector<Hash> expected;
    for (std::uint32_t i = 0; i < hashes; ++i) {
        expected.push_back(reference::hash(code.job.with_nonce(code.job.nonce() + i)));
    }
    execution.right = execution.hashes == expected;
    return execution;
}

}  // namespace cnocl::test
