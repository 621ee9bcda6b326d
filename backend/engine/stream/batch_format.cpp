#include "backend/engine/stream/batch_format.hpp"

#include <algorithm>

namespace cnocl::batch_format {
namespace {

Blob padded_blob(const Job& job) {
    Blob blob{.blocks = blob_blocks(job)};
    std::ranges::copy(job.blob, blob.padded.begin());
    blob.padded.at(job.blob.size()) = 0x01;
    blob.padded.at(blob.blocks * keccak_rate - 1) |= 0x80U;
    return blob;
}

}  // namespace

std::vector<Blob> own_blobs(const Batch& batch) {
    std::vector<Blob> blobs(batch.size());
    for (std::uint32_t slot = 0; slot < blobs.size(); ++slot) blobs[slot] = padded_blob(batch.job_at(slot));
    return blobs;
}

Instruction encode(const reference::Instruction& instruction) {
    const auto op = static_cast<std::uint32_t>(instruction.op);
    return {op | std::uint32_t{instruction.dst} << 8U | std::uint32_t{instruction.src} << 16U, instruction.constant};
}

Input make_input(const Batch& batch, std::uint32_t batch_id, std::uint32_t steps) {
    const Job& job = *batch.job;
    // With no runs, blobs are hashed as they are.
    const bool has_nonce = job.blob.size() >= shortest_scan_blob && !batch.has_own_blobs();
    Input input{.blob = padded_blob(has_nonce ? job.with_nonce(0) : job),
                .own_blobs = batch.has_own_blobs() ? 1U : 0U,
                .batch_id = batch_id,
                .steps = steps};

    for (std::size_t i = 0; i < batch.parts.size(); ++i) {
        const Batch::Part& part = batch.parts[i];
        if (has_nonce) input.runs.at(i) = {input.live_hashes, part.range.first};
        input.live_hashes += static_cast<std::uint32_t>(part.range.count);
        input.threshold = std::max(input.threshold, part.target.value_or(UINT64_MAX));
    }

    // Only one audited slot can be watched, so a batch with more has all its hashes reported.
    input.watched = {0, batch.canary ? batch.canary->slot : no_slot,
                     batch.audits.empty() ? no_slot : batch.audits.front().slot};
    if (batch.audits.size() > 1) input.threshold = UINT64_MAX;

    if (job.algorithm.quirks.program) {
        for (const reference::Instruction& instruction : reference::generate_program(job.height)) {
            input.program.at(input.program_length++) = encode(instruction);
        }
    }
    return input;
}

}  // namespace cnocl::batch_format
