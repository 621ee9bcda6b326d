#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "backend/core/job.hpp"

namespace cnocl {

/// Which nonces a stream hashes in one go, and which hashes it reports. The nonces take its slots in order.
struct Lot {
    static constexpr std::size_t most_runs = 16;
    static constexpr std::uint32_t no_slot = UINT32_MAX;

    [[nodiscard]] std::uint32_t size() const;
    [[nodiscard]] std::uint32_t nonce_in(std::uint32_t slot) const;

    /// Puts one more nonce into this slot, and moves the later ones up. That takes up to two more runs.
    void insert(std::uint32_t slot, std::uint32_t nonce);

    std::vector<Range> runs;
    std::uint64_t threshold = UINT64_MAX;  ///< Hashes whose value is at most this are reported...
    std::array<std::uint32_t, 3> watched{no_slot, no_slot, no_slot};  ///< ...and those of these slots.
};

/// A reported hash.
struct Result {
    std::uint32_t slot = 0;
    Hash hash{};
};

}  // namespace cnocl
