#include "tests/amd/harness/execution.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "backend/core/words.hpp"
#include "backend/plan/resources.hpp"
#include "backend/reference/hash.hpp"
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
        const BatchBuffers buffers = batch_buffers(code.card.description, code.job, code.settings, hashes);
        arguments_.slots = memory_.add(buffers.slots);
        arguments_.input = memory_.add(buffers.input);
        arguments_.output = memory_.add(buffers.output);
        arguments_.scratchpads.fill(
            memory_.add(Bytes(std::size_t{hashes} * stored_bytes(code.job.algorithm, code.settings))));
        arguments_.buffer_hashes = arguments_.hashes = hashes;
    }

    /// A long kernel runs in four launches. The third has twice the steps of the second and the same start-up, so the
    /// difference between them is the cost of the loop alone. A short kernel's start-up counts as part of its steps.
    /// The steps that only the full-size algorithm has are added at that cost.
    KernelCounts run(const amd::Kernel& kernel, const Stage& stage, std::uint32_t full_steps) {
        constexpr std::uint32_t unit = 8;
        const bool is_long = stage.steps >= 4 * unit;
        amd::Counts all = launch(kernel, stage, 0, is_long ? unit : stage.steps);
        amd::Counts step = all * (1.0 / stage.steps);
        if (is_long) {
            const amd::Counts shorter = launch(kernel, stage, unit, 2 * unit);
            const amd::Counts longer = launch(kernel, stage, 2 * unit, 4 * unit);
            step = (longer + shorter * -1) * (1.0 / unit);
            all = all + shorter + longer;
            if (stage.steps > 4 * unit) all = all + launch(kernel, stage, 4 * unit, stage.steps);
        }
        all = all + step * (full_steps - stage.steps);
        const double hashes_per_wave = static_cast<double>(stage.group_hashes) / group_waves(kernel, stage);
        return {step, hashes_per_wave, amd::cycles_of(all, kernel.generation) / hashes_per_wave, kernel.resources};
    }

    amd::Kernel load(const Stage& stage, const std::string& assembly) { return {assembly, stage.kernel, memory_}; }

    std::vector<Hash> hashes() { return reported_hashes(memory_.at(arguments_.output, 1), arguments_.hashes); }

    /// The first scratchpad's first bytes.
    std::span<std::uint8_t> scratchpad(std::size_t bytes) {
        return {memory_.at(arguments_.scratchpads[0], bytes), bytes};
    }

private:
    static std::uint32_t group_waves(const amd::Kernel& kernel, const Stage& stage) {
        return (stage.group_hashes * stage.lanes + kernel.wave_lanes() - 1) / kernel.wave_lanes();
    }

    /// Returns the counts of a mean wave.
    amd::Counts launch(const amd::Kernel& kernel, const Stage& stage, std::uint32_t begin, std::uint32_t end) {
        arguments_.begin = begin;
        arguments_.end = end;
        Bytes bytes(sizeof arguments_);
        store(bytes.data(), arguments_);
        const std::uint32_t groups = (arguments_.hashes + stage.group_hashes - 1) / stage.group_hashes;
        return amd::launch(kernel, memory_, bytes, groups, stage.group_hashes * stage.lanes) *
               (1.0 / (groups * group_waves(kernel, stage)));
    }

    amd::Memory memory_;
    Arguments arguments_{};
};

}  // namespace

Job brief_job(const Algorithm& algorithm) {
    const std::uint32_t bytes = algorithm.family() == "cn-pico" ? algorithm.scratchpad_bytes : 128 * 1024;
    return sample_job(algorithm.shrunken(bytes, algorithm.base == Base::gpu ? 48 : 500));
}

MachineCode compile_job(const AmdCard& card, const Job& job, const Compiler& compile) {
    return compile_job(card, job, default_settings(card.description, algorithm_named(job.algorithm.name)), compile);
}

MachineCode compile_job(const AmdCard& card, const Job& job, const Settings& settings, const Compiler& compile) {
    MachineCode code{card, job, settings, {}};
    for (const Phase phase : all_phases) {
        Program program = program_for(card.description, job.algorithm, settings, phase, job.height);
        if (card.description.platform_name == "rusticl") program = adapted_from_rusticl(program);
        code.assembly[phase] = compile(card.target, program);
    }
    return code;
}

double Execution::cycles_per_hash() const {
    double sum = 0;
    for (const Phase phase : all_phases) sum += cycles[phase];
    return sum;
}

std::optional<double> Execution::keccak_slots() const {
    constexpr int rounds_per_step = 3 * 24;
    if (algorithm_named(algorithm).base != Base::gpu) return std::nullopt;
    return fill.step.slots / rounds_per_step;
}

unsigned Execution::scratch_bytes() const {
    return std::max({fill.resources.scratch_bytes, mix.resources.scratch_bytes, fold.resources.scratch_bytes});
}

Bytes after_one_iteration(const MachineCode& code, const Bytes& line) {
    const std::vector<Stage> stages = stages_of(code.card.description, code.job.algorithm, code.settings);
    Stage mix = *std::ranges::find(stages, Phase::cn1, &Stage::phase);
    mix.steps = 1;
    Batch batch{code, code.settings.worksize};
    const std::span<std::uint8_t> place = batch.scratchpad(line.size());  // A state of zeros starts at address 0.
    std::ranges::copy(line, place.begin());
    batch.run(batch.load(mix, code.assembly[Phase::cn1]), mix, 1);
    return {place.begin(), place.end()};
}

Execution execute(const MachineCode& code) {
    Execution execution{code.card.target, code.card.division(), std::string{code.job.algorithm.name}};
    const std::uint32_t hashes = std::lcm(code.settings.worksize, code.settings.fill_worksize);
    try {
        Batch batch{code, hashes};
        const std::vector<Stage> stages = stages_of(code.card.description, code.job.algorithm, code.settings);
        const std::vector<Stage> full_size =
            stages_of(code.card.description, algorithm_named(execution.algorithm), code.settings);
        std::map<std::string, KernelCounts> counts;
        for (std::size_t i = 0; i < stages.size(); ++i) {
            const Stage& stage = stages[i];
            const amd::Kernel kernel = batch.load(stage, code.assembly[stage.phase]);
            counts[stage.kernel] = batch.run(kernel, stage, full_size[i].steps);
            execution.cycles[stage.phase] += counts[stage.kernel].cycles_per_hash;
            execution.cycles_per_slot = amd::cycles_per_slot(kernel.generation);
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
