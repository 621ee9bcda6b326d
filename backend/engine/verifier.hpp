#pragma once

#include <chrono>
#include <cstdint>
#include <future>
#include <memory>
#include <optional>
#include <vector>

#include "backend/core/job.hpp"
#include "backend/engine/stream/batch.hpp"
#include "support/clock.hpp"

namespace cnocl {

/// Decides which hashes of which batches are checked, and judges them. There are two kinds of check.
///
/// An audit has the reference hash one of the batch's nonces on another thread while the device works. Every batch is
/// audited until its kernels are proven, so this is also the known-answer test; later audits are rationed.
///
/// A canary is a nonce of the job whose hash an earlier batch gave, done again in another slot. It costs no CPU.
/// Until one of the job's hashes has been audited, it shows only that the device agrees with itself.
class Verifier {
public:
    struct Audit {
        Hash hash;
        Clock::duration cost;
    };

    /// The checks that ride in one batch.
    struct Checks {
        std::shared_ptr<const Job> job;
        std::optional<Winner> canary;
        std::uint32_t canary_slot = Lot::no_slot;
        std::shared_future<Audit> audit;
        std::uint32_t audit_slot = Lot::no_slot;
        std::uint32_t audit_nonce = 0;
        std::uint32_t first_nonce = 0;  ///< In slot 0, whose hash may become the job's canary.

        [[nodiscard]] unsigned count() const { return (canary ? 1U : 0U) + (audit.valid() ? 1U : 0U); }

        /// Whether judge() would not have to wait.
        [[nodiscard]] bool ready() const;
    };

    /// Whether the next batch should leave a slot free for a canary.
    [[nodiscard]] bool wants_slot() const;

    /// Chooses a batch's checks, and has the lot watch their slots. If `has_room`, it may insert a canary.
    [[nodiscard]] Checks begin(std::shared_ptr<const Job> job, Lot& lot, bool has_room, bool proven);

    /// Throws Error (wrong_result), or else makes the results look as if there had been no canary.
    void judge(const Checks& checks, std::vector<Result>& results);

private:
    std::shared_ptr<const Job> known_job_;
    Winner known_;
    bool known_is_audited_ = false;
    std::vector<std::shared_future<Audit>> running_;  ///< Held here too, or dropping a batch would wait for its audit.
    std::uint64_t turn_ = 0;
    Clock::time_point last_canary_ = Clock::now();
    Clock::time_point last_audit_ = Clock::now();
    Clock::time_point last_proof_ = Clock::now();  ///< When a hash last agreed with one that the reference gave.
    Clock::duration audit_cost_{};
};

}  // namespace cnocl
