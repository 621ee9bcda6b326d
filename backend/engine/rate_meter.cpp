#include "backend/engine/rate_meter.hpp"

namespace cnocl {

std::optional<double> RateMeter::add(const Statistics& totals) {
    // A caller that misses batches may never see a whole round end, so the wait for that is limited to this many.
    constexpr std::uint64_t most_extra_rounds = 3;
    if (totals.batches == start_.batches || seconds_until(totals) < seconds_) return std::nullopt;

    // Streams finish at uneven intervals, so the span runs from one stream's batch to a batch of the same stream.
    if (!last_batch_) last_batch_ = totals.batches + most_extra_rounds * streams_;
    if ((totals.batches - start_.batches) % streams_ != 0 && totals.batches < *last_batch_) return std::nullopt;

    // The streams drift against each other, so the work that was under way at both ends counts too.
    return (totals.work_done() - start_.work_done()) / seconds_until(totals);
}

}  // namespace cnocl
