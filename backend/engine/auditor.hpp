#pragma once

#include <chrono>
#include <cstdint>
#include <future>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "backend/core/job.hpp"

namespace cnocl {

/// Decides which hashes of which batches are checked, and judges them. There are two kinds of check.
///
/// An audit has the reference hash one of the batch's nonces on another thread while the device works. Every batch is
/// audited until its kernels are proven, so this is also the known-answer test; later audits are rationed.
///
/// A canary is a nonce of the job whose hash an earlier batch gave, done again in another slot. It costs no CPU.
class Auditor {
public:
    using Clock = std::chrono::steady_clock;

    struct Audit {
        Hash hash;
        Clock::duration cost;
    };

    /// The checks that ride in one batch.
    struct Checks {
        std::shared_ptr<const Job> job;
        std::optional<Winner> canary;
        std::size_t canary_slot = 0;
        std::future<Audit> audit;
        std::size_t audit_slot = 0;

        [[nodiscard]] unsigned count() const { return (canary ? 1U : 0U) + (audit.valid() ? 1U : 0U); }
    };

    /// Whether the next batch should leave a slot free for a canary.
    [[nodiscard]] bool wants_slot() const;

    /// Chooses a batch's checks. If `has_room`, that may insert a canary among the nonces.
    [[nodiscard]] Checks begin(std::shared_ptr<const Job> job, std::vector<std::uint32_t>& nonces, bool has_room,
                               bool proven);

    /// Throws Error (wrong_result), or removes the canary from `hashes`. `first_nonce` is that of the rest's first.
    void judge(Checks& checks, std::vector<Hash>& hashes, std::uint32_t first_nonce);

private:
    std::shared_ptr<const Job> known_job_;
    Winner known_;
    std::uint64_t turn_ = 0;
    Clock::time_point last_canary_ = Clock::now();
    Clock::time_point last_audit_ = Clock::now();
    Clock::duration audit_cost_{};
};

}  // namespace cnocl
