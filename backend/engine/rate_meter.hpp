#pragma once

#include <cstddef>
#include <optional>

#include "backend/engine/statistics.hpp"

namespace cnocl {

/// Measures an engine's hash rate from its statistics, over whole rounds of all streams.
class RateMeter {
public:
    /// Measures for at least `seconds`, from the latest batch in `start` on.
    RateMeter(Statistics start, std::size_t streams, double seconds)
        : start_{std::move(start)}, streams_{streams}, seconds_{seconds} {}

    /// Should see the totals after each batch. Gives the rate once the measurement is complete.
    [[nodiscard]] std::optional<double> add(const Statistics& totals);

    [[nodiscard]] double seconds_until(const Statistics& totals) const {
        return seconds_between(start_.last_batch_at, totals.last_batch_at);
    }

private:
    Statistics start_;
    std::size_t streams_;
    double seconds_;
    std::optional<std::uint64_t> last_batch_;  ///< To wait for, once the time is up.
};

}  // namespace cnocl
