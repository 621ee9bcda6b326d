#pragma once

#include <cstdint>

#include "tests/amd/interpreter/kernel.hpp"

namespace cnocl::test::amd {

/// What one launch executed, summed over its waves.
struct Counts {
    std::uint64_t waves = 0;
    std::uint64_t slots = 0;  ///< See issue_slots.
    std::uint64_t barriers = 0;
};

/// A vector instruction or a dual-issued pair takes one slot, and any other instruction none. A 32-bit multiplication
/// takes 4; so do the estimates on GCN, and fma on Pitcairn and Polaris. A 64-bit shift or comparison takes 2.
[[nodiscard]] unsigned issue_slots(const Instruction& instruction, const Kernel& kernel);

/// Runs `groups` work-groups of `group_size` work-items, in one dimension. `arguments` are the kernel's, as they lie in
/// memory. Throws Fault, naming the instruction, on an access outside a buffer and if a wave does not end.
Counts launch(const Kernel& kernel, Memory& memory, Buffer arguments, unsigned groups, unsigned group_size);

}  // namespace cnocl::test::amd
