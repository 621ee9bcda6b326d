#pragma once

#include <cstddef>
#include <cstdint>
#include <future>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "backend/core/job.hpp"

namespace cnocl {

/// How a list of blobs is hashed. Only lists with the same method share a batch.
struct Method {
    bool is_audited = true;    ///< By the verifier, as nonces are. Otherwise the caller checks the hashes.
    bool is_plainest = false;  ///< The plainest kernel hashes it, in place of the plan's.

    bool operator==(const Method&) const = default;
};

/// Different blobs of one algorithm and height, which are hashed as they are.
struct BlobList {
    Method method;
    std::vector<Bytes> blobs;
};

/// The nonces of one job that a stream hashes together. They take the stream's slots in order.
struct Batch {
    /// All or some of a range that a worker handed over, or a canary.
    struct Part {
        Range range;
        std::optional<std::uint64_t> target;   ///< Without one, the hash itself is wanted.
        std::uint64_t range_id = 0;            ///< Given by the work queue. A canary belongs to no range, and has 0.
        std::shared_ptr<const BlobList> list;  ///< If there is one, the range counts its blobs and not nonces.
        std::uint64_t worker = 0;              ///< Who handed the range over.

        [[nodiscard]] bool is_canary() const { return range_id == 0; }

        /// Those of the blobs that the range counts; none if it counts nonces.
        [[nodiscard]] std::span<const Bytes> blobs() const {
            if (!list) return {};
            return std::span{list->blobs}.subspan(range.first, range.count);
        }
    };

    /// A slot whose hash must equal an answer from elsewhere.
    struct Check {
        std::uint32_t slot = 0;
        std::shared_future<Hash> expected;
    };

    struct Place {
        const Part& part;
        std::uint32_t nonce;
    };

    [[nodiscard]] std::uint32_t size() const;

    /// What lies in the slot.
    [[nodiscard]] Place at(std::uint32_t slot) const;

    /// What is hashed in the slot, with its nonce in place.
    [[nodiscard]] Job job_at(std::uint32_t slot) const;

    [[nodiscard]] bool has_own_blobs() const;

    /// A part that hashes the same as the slot, for use as a canary.
    [[nodiscard]] Part canary_like(std::uint32_t slot) const;

    /// Puts a canary into this slot, and moves the later nonces up.
    void insert_canary(std::uint32_t slot, const Part& known, const Hash& hash);

    /// Whether every check has its expected hash.
    [[nodiscard]] bool checks_are_ready() const;

    std::shared_ptr<const Job> job;
    std::vector<Part> parts;
    Method method;
    std::optional<Check> canary;
    std::vector<Check> audits;
    bool is_self_test = false;  ///< Its audits decide whether its kernels can be trusted at all.
};

/// A hash that a stream reports: of a possible winner, of a checked slot, or of slot 0.
struct Result {
    std::uint32_t slot = 0;
    Hash hash{};
};

}  // namespace cnocl
