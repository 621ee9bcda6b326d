#include "tests/amd/harness/batch.hpp"

#include "backend/core/words.hpp"
#include "backend/engine/stream/batch_format.hpp"
#include "backend/engine/stream/kernels.hpp"
#include "backend/plan/defines.hpp"

namespace cnocl::test {

Program program_for(const opencl::Description& device, const Algorithm& algorithm, const Settings& settings,
                    Phase phase, std::optional<std::uint64_t> height) {
    opencl::Defines defines = kernel_defines(device, algorithm, settings);
    if (height && algorithm.quirks.program) defines = with_program(defines, *height);
    return {opencl::assemble(opencl::kernel_files(), kernel_file(algorithm, phase), defines),
            phase == Phase::cn1 ? mix_options(device, algorithm, settings) : kernel_options(device, algorithm)};
}

BatchBuffers batch_buffers(const opencl::Description& device, const Job& job, const Settings& settings,
                           std::uint32_t hashes) {
    std::uint32_t steps = 0;
    for (const Stage& stage : stages_of(device, job.algorithm, settings)) {
        if (stage.phase != Phase::finalize) steps += stage.steps;
    }
    const Batch batch{.job = std::make_shared<const Job>(job), .parts = {{{job.nonce(), hashes}}}};
    return {.slots = Bytes(std::size_t{hashes} * batch_format::slot_size),
            .input = batch_format::make_input(batch, 0, steps),
            .output = Bytes(sizeof(batch_format::Output) + hashes * sizeof(Result))};
}

std::vector<Hash> reported_hashes(const std::uint8_t* output, std::uint32_t hashes) {
    const auto head = load<batch_format::Output>(output);
    if (head.completed != hashes || head.count != hashes) return {};
    std::vector<Hash> by_slot(hashes);
    for (std::size_t i = 0; i < hashes; ++i) {
        const auto result = load<Result>(output + offsetof(batch_format::Output, first_results) + i * sizeof(Result));
        by_slot.at(result.slot) = result.hash;
    }
    return by_slot;
}

}  // namespace cnocl::test
