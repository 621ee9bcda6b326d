#include "backend/engine/stream/batch_format.hpp"

#include <algorithm>

namespace cnocl::batch_format {

Instruction encode(const reference::Instruction& instruction) {
    const auto op = static_cast<std::uint32_t>(instruction.op);
    return {op | std::uint32_t{instruction.dst} << 8U | std::uint32_t{instruction.src} << 16U, instruction.constant};
}

Input make_input(const Job& job, const Lot& lot, std::uint32_t batch_id, std::uint32_t steps) {
    Input input{.threshold = lot.threshold, .watched = lot.watched, .batch_id = batch_id, .steps = steps};

    const std::size_t size = job.blob.size();
    std::ranges::copy(size >= shortest_scan_blob ? job.with_nonce(0).blob : job.blob, input.blob.begin());
    input.blob_blocks = static_cast<std::uint32_t>(size / keccak_rate + 1);
    input.blob.at(size) = 0x01;
    input.blob.at(input.blob_blocks * keccak_rate - 1) |= 0x80U;

    // A blob too short for a nonce gets no runs, and so is hashed as it is.
    for (std::size_t i = 0; i < lot.runs.size(); ++i) {
        if (size >= shortest_scan_blob) input.runs.at(i) = {input.live_hashes, lot.runs[i].first};
        input.live_hashes += static_cast<std::uint32_t>(lot.runs[i].count);
    }

    if (job.algorithm.quirks.program) {
        for (const reference::Instruction& instruction : reference::generate_program(job.height)) {
            input.program.at(input.program_length++) = encode(instruction);
        }
    }
    return input;
}

}  // namespace cnocl::batch_format
