#include "backend/engine/rate_meter.hpp"

namespace cnocl {

std::optional<double> RateMeter::add(const Statistics& totals) {
    // Streams of unequal sizes may never complete a round together, so the wait for that is limited to this many.
    constexpr std::uint64_t most_extra_rounds = 3;

    if (!first_ && totals.verified && totals.batches - batches_before_ > streams_) first_ = totals;
    if (!first_ || totals.batches == first_->batches) return std::nullopt;
    measured_s_ = seconds_between(first_->last_batch_at, totals.last_batch_at);
    if (measured_s_ < seconds_) return std::nullopt;

    // Streams finish at uneven intervals, so the span runs from one stream's batch to a batch of the same stream.
    if (!last_batch_) last_batch_ = totals.batches + most_extra_rounds * streams_;
    if ((totals.batches - first_->batches) % streams_ != 0 && totals.batches < *last_batch_) return std::nullopt;

    // The streams drift against each other, so the work that was under way at both ends counts too.
    const auto finished = static_cast<double>(totals.hashes - first_->hashes);
    return (finished + totals.hashes_under_way - first_->hashes_under_way) / measured_s_;
}

}  // namespace cnocl
