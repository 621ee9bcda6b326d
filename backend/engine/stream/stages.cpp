#include "backend/engine/stream/stages.hpp"

#include "backend/plan/resources.hpp"

namespace cnocl {

std::vector<Stage> stages_of(const opencl::Description& device, const Algorithm& algorithm, const Settings& settings) {
    constexpr std::uint32_t brief_group = 32;
    constexpr std::uint32_t row_bytes = 128;
    constexpr std::uint32_t gpu_piece_bytes = 512;

    const bool gpu = algorithm.base == Base::gpu;
    const std::uint32_t fill_step = gpu ? settings.fill_lanes * gpu_piece_bytes : row_bytes;
    const std::uint32_t fill_steps = round_up(stored_bytes(algorithm, settings), fill_step) / fill_step;
    const std::uint32_t fold_steps = algorithm.scratchpad_bytes / row_bytes * (gpu || algorithm.quirks.heavy ? 2 : 1);
    const std::uint32_t lanes = row_lanes(device, settings);
    const std::uint32_t fill_lanes = gpu ? settings.fill_lanes : lanes;
    const std::uint32_t fill_hashes = gpu ? gpu_fill_hashes(settings) : settings.fill_worksize;
    return {
        {Phase::cn0, "cn0_absorb", 1, 1, brief_group},
        {Phase::cn0, "cn0_fill", fill_steps, fill_lanes, fill_hashes},
        {Phase::cn1, main_loop_kernel, algorithm.iterations, mix_lanes(algorithm, settings), settings.worksize},
        {Phase::cn2, "cn2_fold", fold_steps, lanes, settings.fill_worksize},
        {Phase::cn2, "cn2_permute", 1, 1, brief_group},
        {Phase::finalize, "finalize", 1, 1, brief_group},
    };
}

}  // namespace cnocl
