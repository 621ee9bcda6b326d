#pragma once

#include <cstddef>
#include <optional>

#include "backend/engine/statistics.hpp"

namespace cnocl {

/// Measures an engine's steady hash rate from its statistics. It waits until every stream has had a batch and passed
/// its self-test, and then times whole rounds of all streams.
class RateMeter {
public:
    /// Measures for at least `seconds`, from the totals `before` on.
    RateMeter(const Statistics& before, std::size_t streams, double seconds)
        : batches_before_{before.batches}, streams_{streams}, seconds_{seconds} {}

    /// Should see the totals after each batch. Gives the rate once the measurement is complete.
    [[nodiscard]] std::optional<double> add(const Statistics& totals);

    /// The rate of the round in which the streams warmed up. It comes sooner, but may be a few percent off. There is
    /// none if a self-test outlasted that round, or if the round took less than half the time to measure.
    [[nodiscard]] std::optional<double> early_rate() const { return early_rate_; }

    [[nodiscard]] bool has_warmed_up() const { return first_.has_value(); }
    [[nodiscard]] double measured_seconds() const { return measured_s_; }

private:
    std::uint64_t batches_before_;
    std::size_t streams_;
    double seconds_;
    std::optional<Statistics> after_one_batch_;
    std::optional<double> early_rate_;
    std::optional<Statistics> first_;
    double measured_s_ = 0;
    std::optional<std::uint64_t> last_batch_;  ///< To wait for, once the time is up.
};

}  // namespace cnocl
