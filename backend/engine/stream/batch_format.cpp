#include "backend/engine/stream/batch_format.hpp"

#include <algorithm>

#include "backend/core/words.hpp"

namespace cnocl::batch_format {
namespace {

Blob padded_blob(ByteView bytes) {
    Blob blob{.blocks = blob_blocks(bytes)};
    std::ranges::copy(bytes, blob.padded.begin());
    blob.padded.at(bytes.size()) = 0x01;
    blob.padded.at(blob.blocks * keccak_rate - 1) |= 0x80U;
    return blob;
}

template <typename Plain>
void append(Bytes& bytes, const Plain& value) {
    bytes.resize(bytes.size() + sizeof value);
    store(&bytes[bytes.size() - sizeof value], value);
}

}  // namespace

Instruction encode(const reference::Instruction& instruction) {
    const auto op = static_cast<std::uint32_t>(instruction.op);
    return {op | std::uint32_t{instruction.dst} << 8U | std::uint32_t{instruction.src} << 16U, instruction.constant};
}

Bytes make_input(const Batch& batch, std::uint32_t batch_id, std::uint32_t steps) {
    const Job& job = *batch.job;
    // With no runs, blobs are hashed as they are.
    const bool has_nonce = job.blob.size() >= shortest_scan_blob && !batch.has_own_blobs();
    Input input{.blob = padded_blob(has_nonce ? job.with_nonce(0).blob : job.blob),
                .own_blobs = batch.has_own_blobs() ? 1U : 0U,
                .runs = has_nonce ? static_cast<std::uint32_t>(batch.parts.size()) : 0U,
                .batch_id = batch_id,
                .steps = steps};

    Bytes bytes(sizeof input);
    for (const Batch::Part& part : batch.parts) {
        if (has_nonce) append(bytes, Run{input.live_hashes, part.range.first});
        for (const Bytes& blob : part.blobs()) append(bytes, padded_blob(blob));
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
    store(bytes.data(), input);
    return bytes;
}

}  // namespace cnocl::batch_format
