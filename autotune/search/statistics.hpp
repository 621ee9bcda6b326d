#pragma once

#include <cstddef>
#include <span>

namespace cnocl::autotune {

/// Repeated measurements of one thing.
struct Spread {
    std::size_t count = 0;
    double mean = 0;
    double deviation = 0;  ///< The sample standard deviation; 0 for fewer than two.
};

[[nodiscard]] Spread spread_of(std::span<const double> values);

/// Whether `a` is greater than `b` beyond noise: by Student's t-test, one-sided at 99%, and by at least 0.5%.
/// Never so with fewer than two measurements of either, whose noise is unknown.
[[nodiscard]] bool beats(const Spread& a, const Spread& b);

}  // namespace cnocl::autotune
