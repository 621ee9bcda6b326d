#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "backend/core/job.hpp"
#include "backend/core/words.hpp"
#include "backend/reference/block.hpp"

/// The last-round SHA-3 candidates, for messages of any length.
namespace cnocl::reference {

[[nodiscard]] Hash blake256(ByteView message);
[[nodiscard]] Hash groestl256(ByteView message);
[[nodiscard]] Hash jh256(ByteView message);
[[nodiscard]] Hash skein512_256(ByteView message);

/// JH's round constants: K(n, e) is at 2n + e.
[[nodiscard]] const std::array<Halves, 84>& jh_constants();

/// The message, 0x80, and zeros up to `size` bytes, of which the last eight are `trailer`, big-endian.
[[nodiscard]] inline Bytes padded_message(ByteView message, std::size_t size, std::uint64_t trailer) {
    Bytes padded(size);
    std::ranges::copy(message, padded.begin());
    padded[message.size()] = 0x80;
    store(&padded[size - 8], __builtin_bswap64(trailer));
    return padded;
}

}  // namespace cnocl::reference
