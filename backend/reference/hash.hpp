#pragma once

#include "backend/core/job.hpp"
#include "backend/reference/instruction_set.hpp"

/// The hash on the CPU, written to be read beside the specification. Everything else is checked against it.
namespace cnocl::reference {

/// Hashes the blob as it is. Thread-safe, whatever the caller's rounding mode. Throws as check_hashable does, or
/// std::bad_alloc.
[[nodiscard]] Hash hash(const Job& job);

/// The same with an instruction set that is no later than best_instruction_set().
[[nodiscard]] Hash hash_with(InstructionSet set, const Job& job);

/// A hash between two phases.
struct PartialHash {
    State state{};
    Bytes scratchpad;
};

/// The phases one by one: hash(job) is finalize(cn2(cn1(cn0(job)))).
[[nodiscard]] PartialHash cn0(const Job& job);
void cn1(const Job& job, PartialHash& partial);
void cn2(const Job& job, PartialHash& partial);
[[nodiscard]] Hash finalize(const Algorithm& algorithm, const State& state);

}  // namespace cnocl::reference
