#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>

#include "backend/core/job.hpp"

namespace cnocl {

/// A blob to hash as it is. It must have passed check_hashable().
struct Share {
    /// Whether a share with this true hash is good.
    [[nodiscard]] bool is_valid(const Hash& hash) const {
        return claim.value_or(hash) == hash && (!target || meets(hash, *target));
    }

    std::uint64_t id = 0;  ///< The caller's own.
    Job job;
    std::optional<Hash> claim;
    std::optional<std::uint64_t> target;
    bool is_checked = true;  ///< Without this and a claim, one computation is enough.
};

/// A share on its way through the cards and the CPU. Several may have it at once, and the first answer counts.
struct ShareTask {
    Share share;
    std::uint64_t number = 0;    ///< Later tasks have higher numbers.
    std::optional<Hash> proved;  ///< The CPU's hash, or a claim that a card has matched.
    bool is_answered = false;
    bool is_with_cpu = false;  ///< The CPU has been asked for its hash.
};

using SharedTask = std::shared_ptr<ShareTask>;

/// The first and last id of shares that a card has answered without proof, before it was caught with a wrong hash.
struct Doubt {
    [[nodiscard]] Doubt joined(const std::optional<Doubt>& other) const {
        return other ? Doubt{std::min(first, other->first), std::max(last, other->last)} : *this;
    }

    std::uint64_t first = 0;
    std::uint64_t last = 0;
};

}  // namespace cnocl
