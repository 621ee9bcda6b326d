#include "backend/engine/rate_meter.hpp"

namespace cnocl {
namespace {

/// The streams drift against each other, so the work that was under way at both ends counts too.
double rate_between(const Statistics& from, const Statistics& to) {
    return (to.work_done() - from.work_done()) / seconds_between(from.last_batch_at, to.last_batch_at);
}

}  // namespace

std::optional<double> RateMeter::add(const Statistics& totals) {
    // Streams of unequal sizes may never complete a round together, so the wait for that is limited to this many.
    constexpr std::uint64_t most_extra_rounds = 3;

    const std::uint64_t batches = totals.batches - batches_before_;
    if (batches == 1) after_one_batch_ = totals;
    if (!first_ && totals.verified && batches > streams_) {
        first_ = totals;
        const bool whole_round = after_one_batch_ && batches == streams_ + 1;
        if (whole_round && seconds_between(after_one_batch_->last_batch_at, totals.last_batch_at) >= seconds_ / 2) {
            early_rate_ = rate_between(*after_one_batch_, totals);
        }
    }
    if (!first_ || totals.batches == first_->batches) return std::nullopt;
    measured_s_ = seconds_between(first_->last_batch_at, totals.last_batch_at);
    if (measured_s_ < seconds_) return std::nullopt;

    // Streams finish at uneven intervals, so the span runs from one stream's batch to a batch of the same stream.
    if (!last_batch_) last_batch_ = totals.batches + most_extra_rounds * streams_;
    if ((totals.batches - first_->batches) % streams_ != 0 && totals.batches < *last_batch_) return std::nullopt;
    return rate_between(*first_, totals);
}

}  // namespace cnocl
