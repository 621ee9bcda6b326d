#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "backend/core/algorithm.hpp"
#include "support/hex.hpp"

namespace cnocl {

using Hash = std::array<std::uint8_t, 32>;

/// The Keccak state H, which carries a hash from phase to phase.
using State = std::array<std::uint8_t, 200>;

inline constexpr std::size_t nonce_offset = 39;
inline constexpr std::size_t shortest_scan_blob = 43;
inline constexpr std::size_t longest_blob = 407;

/// What is to be hashed.
struct Job {
    Algorithm algorithm;
    Bytes blob;
    std::uint64_t height = 0;  ///< Matters to cn/r only.

    bool operator==(const Job&) const = default;

    /// The same job with `nonce` written into its blob, which must be long enough to scan.
    [[nodiscard]] Job with_nonce(std::uint32_t nonce) const;

    /// The nonce that the blob holds now, or 0 if it is too short to hold one.
    [[nodiscard]] std::uint32_t nonce() const;
};

/// A made-up job of the usual size, for checks and measurements.
[[nodiscard]] Job sample_job(const Algorithm& algorithm);

/// `count` nonces from `first` on.
struct Range {
    std::uint32_t first = 0;
    std::uint64_t count = 0;

    /// Removes up to `most` nonces from the front, and returns them.
    [[nodiscard]] Range take_front(std::uint64_t most);
};

struct Winner {
    std::uint32_t nonce = 0;
    Hash hash{};

    auto operator<=>(const Winner&) const = default;
};

/// These throw Error (bad_input): for a blob that the algorithm cannot hash; for one that also cannot hold a nonce;
/// and for a range that runs past nonce 0xFFFFFFFF.
void check_hashable(const Job& job);
void check_scannable(const Job& job);
void check_range(Range range);

/// A copy of a C caller's blob. Throws Error (bad_input), before reading it, if it is too long or missing.
[[nodiscard]] Bytes copy_blob(const void* blob, std::size_t bytes);

/// Whether hash bytes 24 to 31, as a little-endian number, are strictly below the target.
[[nodiscard]] bool meets(const Hash& hash, std::uint64_t target);

/// Throws Error (bad_input) for difficulty 0.
[[nodiscard]] std::uint64_t target_for(std::uint64_t difficulty);

}  // namespace cnocl
