#pragma once

#include "tests/amd/interpreter/counts.hpp"

namespace cnocl::test::amd {

/// Runs `groups` work-groups of `group_size` work-items, in one dimension. `arguments` are the kernel's, as they lie in
/// memory. Returns the counts of all waves together.
/// Throws Fault, naming the instruction, on an access outside a buffer and if a wave does not end.
Counts launch(const Kernel& kernel, Memory& memory, Buffer arguments, unsigned groups, unsigned group_size);

}  // namespace cnocl::test::amd
