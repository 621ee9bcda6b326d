#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "backend/core/job.hpp"
#include "backend/engine/stream/batch.hpp"
#include "support/error.hpp"

namespace cnocl {

/// All or part of a range that a worker handed over.
struct Piece {
    std::uint64_t ticket = 0;  ///< Of that range; tickets rise with time.
    Range range;
    std::optional<std::uint64_t> target;  ///< Without one, every hash is wanted.

    [[nodiscard]] bool wins(const Hash& hash) const { return !target || meets(hash, *target); }
};

struct Find {
    Winner winner;
    Piece piece;
};

/// One worker's job and how far it has come. The queue's lock guards it.
struct Order {
    enum class Caller { away, submitting, draining };

    /// Forgets every range; batches under way no longer count.
    void drop_ranges();

    [[nodiscard]] std::uint64_t pending_nonces() const;

    /// Takes up to `count` nonces from the front of `pending`, in few enough pieces for a lot with a canary.
    [[nodiscard]] std::vector<Piece> cut(std::uint64_t count);

    /// Notes that a piece has been hashed.
    void settle(const Piece& piece);

    std::shared_ptr<const Job> job;
    std::uint64_t generation = 0;                       ///< Rises whenever the ranges are dropped.
    std::deque<Piece> pending;                          ///< Not yet on the device, oldest first.
    std::map<std::uint64_t, std::uint64_t> unfinished;  ///< Nonces left, by ticket, from the oldest range with any.
    std::uint64_t range_size = 0;                       ///< Of the latest range.
    std::uint64_t finished = 0;
    std::vector<Find> finds;
    std::optional<Error> error;  ///< For the caller's present or next call.
    Caller caller = Caller::away;
    bool wanted = false;  ///< A stream is free, and `pending` would not fill it.
};

/// Nonces of one order, on their way through one stream.
struct Batch {
    [[nodiscard]] Lot lot() const;

    std::shared_ptr<Order> order;
    std::shared_ptr<const Job> job;
    std::uint64_t generation = 0;
    std::vector<Piece> pieces;
};

}  // namespace cnocl
