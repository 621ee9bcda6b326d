#pragma once

#include "backend/engine/stream/kernels.hpp"

namespace cnocl {

/// A hash ends in one of four functions, which its own state chooses, so an audited nonce meets only one of them.
/// This runs the last kernel on made-up states that choose each, and compares with the reference.
/// Throws Error (wrong_result), naming the function, or cl::Error.
void test_final_hashes(Kernels& kernels, const Settings& settings);

}  // namespace cnocl
