#pragma once

#include <array>
#include <cstdint>

#include "backend/core/job.hpp"

namespace cnocl::reference {

/// The state as H0 to H24. std::bit_cast turns it into a State and back.
using Lanes = std::array<std::uint64_t, 25>;

/// The bare permutation Keccak-f[1600].
void keccak_f(Lanes& a);

/// All 200 bytes of the sponge after the message, with the original Keccak padding (not SHA-3's).
[[nodiscard]] State absorb(ByteView message);

}  // namespace cnocl::reference
