#pragma once

#include <array>
#include <cstdint>

#include "backend/core/job.hpp"
#include "backend/reference/program.hpp"
#include "backend/settings/demands.hpp"

/// The host's side of opencl/kernels/batch.cl.
namespace cnocl::batch_format {

inline constexpr std::size_t keccak_rate = 136;

struct Instruction {
    std::uint32_t code = 0;
    std::uint32_t addend = 0;
};

struct alignas(8) Input {
    std::array<std::uint8_t, 3 * keccak_rate> blob{};
    std::uint32_t blob_blocks = 0;
    std::uint32_t stamp = 0;
    std::array<Instruction, reference::longest_program> program{};
    std::uint32_t program_length = 0;
};

struct Result {
    Hash hash;
    std::uint32_t tally;
};

/// Of a Slot, which begins with the state.
inline constexpr std::uint32_t slot_size = 416;
inline constexpr std::uint32_t tally_offset = 404;

static_assert(sizeof(Input) == 984 && sizeof(Result) == 36);
static_assert(slot_size + sizeof(std::uint32_t) + sizeof(Result) <= slot_bytes);

[[nodiscard]] Instruction encode(const reference::Instruction& instruction);

[[nodiscard]] Input make_input(const Job& job, std::uint32_t stamp);

}  // namespace cnocl::batch_format
