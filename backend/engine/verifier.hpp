#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <future>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "backend/core/settings.hpp"
#include "backend/engine/stream/batch.hpp"
#include "opencl/runtime/description.hpp"
#include "support/clock.hpp"
#include "support/error.hpp"

namespace cnocl {

/// What decides which code a batch runs on the device. One batch vouches for another only if all of this is equal.
/// The final hashes, which differ from nonce to nonce, have a test of their own: test_final_hashes().
struct CodePath {
    std::size_t stream = 0;
    Algorithm algorithm;
    Settings settings;
    std::uint64_t height = 0;  ///< Of cn/r; otherwise 0.
    bool own_blobs = false;
    std::set<std::uint32_t> blob_blocks;  ///< Each number of blocks that Keccak absorbs in some slot.
    std::uint32_t buffers = 0;            ///< That the scratchpads lie in.
    bool final_kernels = true;            ///< As Stream::choose_kernels() says.
    bool is_audited = true;

    bool operator==(const CodePath&) const = default;
};

[[nodiscard]] CodePath code_path(const opencl::Description& device, std::size_t stream, const Settings& settings,
                                 const Batch& batch, bool final_kernels);

/// Decides which hashes of which batches are checked, and judges them. There are two kinds of check.
///
/// An audit has the reference hash one of the batch's nonces on another thread while the device works. The first batch
/// on each code path is a self-test, with an audit in each of its buffers and for each length of blob. Later audits are
/// rationed spot checks.
///
/// A canary is a nonce of the job whose hash an earlier batch gave, done again in another slot. It costs no CPU.
/// Until one of the job's hashes has been audited, it shows only that the device agrees with itself.
///
/// A list whose caller checks the hashes gets neither.
class Verifier {
public:
    /// After a wrong hash, every batch is a self-test until this many audits have passed. A card that gets a quarter of
    /// its hashes wrong would pass a single audit three times in four, but passes these once in a hundred.
    static constexpr std::uint32_t audits_after_wrong_hash = 16;

    explicit Verifier(TimeSource now);
    ~Verifier();
    Verifier(const Verifier&) = delete;
    Verifier& operator=(const Verifier&) = delete;

    /// Whether the next batch should leave a slot free for a canary.
    [[nodiscard]] bool wants_canary() const;

    /// Adds one, if the batch is of the job that a hash is known for.
    void add_canary(Batch& batch);

    /// Adds those that are due, after any canary.
    void add_audits(Batch& batch, const CodePath& path);

    /// What is wrong with a batch's results, if anything. Waits for its audits.
    [[nodiscard]] std::optional<Error> judge(const Batch& batch, const CodePath& path, std::span<const Result> results);

    /// Whether the path has passed its self-test, and no wrong hash has cast doubt on it since.
    [[nodiscard]] bool trusts(const CodePath& path) const;

    /// Asks for as many audits as after a wrong hash, before kernels that once failed are trusted again.
    void distrust() { audits_owed_ = audits_after_wrong_hash; }

    /// For a new context, whose kernels must be tested again.
    void forget_tests();

private:
    [[nodiscard]] std::uint32_t next_slot(std::uint32_t slots);
    [[nodiscard]] bool audit_is_due() const;
    [[nodiscard]] std::vector<std::uint32_t> self_test_slots(const Batch& batch, const CodePath& path) const;
    [[nodiscard]] std::shared_future<Hash> start_audit(const Batch& batch, std::uint32_t slot);
    void learn_from(const Batch& batch, const CodePath& path, const Hash& first_hash);

    TimeSource now_;
    std::deque<CodePath> tested_;
    std::uint32_t audits_owed_ = 0;
    std::shared_ptr<const Job> canary_job_;
    Batch::Part canary_;
    Hash canary_hash_{};
    bool canary_is_audited_ = false;
    std::uint64_t slots_chosen_ = 0;
    Clock::time_point last_canary_ = now_();
    Clock::time_point last_audit_ = now_();
    Clock::time_point last_confirmed_ = now_();  ///< When a hash last agreed with one that the reference gave.
    std::atomic<double> audit_seconds_ = 0;
    std::vector<std::shared_future<Hash>> running_;  ///< Held here too, or dropping a batch would wait for its audits.
};

}  // namespace cnocl
