#pragma once

#include <cstdint>
#include <vector>

#include "backend/reference/hash.hpp"

namespace cnocl::test {

/// A job on a 76-byte blob that differs from seed to seed and holds junk where the nonce goes.
[[nodiscard]] inline Job seeded_job(std::string_view algorithm, std::uint8_t seed, std::uint64_t height = 0) {
    Job job{algorithm_named(algorithm), Bytes(76), height};
    for (std::size_t i = 0; i < job.blob.size(); ++i) job.blob[i] = static_cast<std::uint8_t>(seed + 37 * i);
    return job;
}

/// The range's winners by the CPU reference, in rising order.
[[nodiscard]] inline std::vector<Winner> true_winners(const Job& job, Range range, std::uint64_t target) {
    std::vector<Winner> winners;
    for (std::uint32_t i = 0; i < range.count; ++i) {
        const Hash hash = reference::hash(job.with_nonce(range.first + i));
        if (meets(hash, target)) winners.push_back({range.first + i, hash});
    }
    return winners;
}

}  // namespace cnocl::test
