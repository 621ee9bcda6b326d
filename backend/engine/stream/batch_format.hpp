#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "backend/core/job.hpp"
#include "backend/engine/stream/batch.hpp"
#include "backend/plan/resources.hpp"
#include "backend/reference/program.hpp"

/// The host's side of opencl/kernels/batch.cl.
namespace cnocl::batch_format {

inline constexpr std::size_t keccak_rate = 136;
inline constexpr std::uint32_t no_slot = UINT32_MAX;

struct Instruction {
    std::uint32_t code = 0;
    std::uint32_t addend = 0;
};

struct Run {
    std::uint32_t first_slot = 0;
    std::uint32_t first_nonce = 0;
};

struct Blob {
    std::array<std::uint8_t, 3 * keccak_rate> padded{};
    std::uint64_t blocks = 0;
};

struct Input {
    Blob blob;
    std::uint64_t threshold = 0;
    std::array<std::uint32_t, 3> watched{no_slot, no_slot, no_slot};
    std::uint32_t own_blobs = 0;
    std::uint32_t runs = 0;
    std::uint32_t live_hashes = 0;
    std::uint32_t batch_id = 0;
    std::uint32_t steps = 0;
    std::uint32_t program_length = 0;
    alignas(8) std::array<Instruction, reference::longest_program> program{};
};

/// The start of the output buffer, with as many results as one read nearly always needs.
struct Output {
    std::uint32_t completed = 0;
    std::uint32_t count = 0;
    std::array<Result, 16> first_results;
};

/// The size of the kernels' Slot, which begins with the Keccak state, and where its tally lies.
inline constexpr std::uint32_t slot_size = 416;
inline constexpr std::uint32_t tally_offset = 404;

static_assert(sizeof(Input) == 1024 && sizeof(Result) == 36 && offsetof(Output, first_results) == 8);
static_assert(slot_size + sizeof(Result) <= slot_bytes);

[[nodiscard]] Instruction encode(const reference::Instruction& instruction);

/// How many blocks Keccak absorbs for this blob, with its padding.
[[nodiscard]] inline std::uint32_t blob_blocks(ByteView blob) {
    return static_cast<std::uint32_t>(blob.size() / keccak_rate + 1);
}

/// An Input, and after it the batch's runs or its own blobs. `steps` is what all launches before the final hash add to
/// a slot's tally.
[[nodiscard]] Bytes make_input(const Batch& batch, std::uint32_t batch_id, std::uint32_t steps);

}  // namespace cnocl::batch_format
