#pragma once

#include <string>

#include "support/hex.hpp"

namespace cnocl::test {

/// SHA-256, by which the vectors name whole scratchpads.
[[nodiscard]] std::string sha256_hex(ByteView message);

}  // namespace cnocl::test
