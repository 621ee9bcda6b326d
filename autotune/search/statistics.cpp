#include "autotune/search/statistics.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace cnocl::autotune {
namespace {

/// Student's t at 99%, from 2 degrees of freedom on. It is this strict because several finalists each get a chance.
constexpr std::array critical_t{6.96, 4.54, 3.75, 3.36, 3.14, 3.00, 2.90, 2.82, 2.76, 2.72, 2.68, 2.65, 2.62};

/// Clocks and temperatures drift by this much, however well a few runs agree.
constexpr double least_gain = 0.005;

}  // namespace

Spread spread_of(std::span<const double> values) {
    Spread spread{.count = values.size()};
    const auto count = static_cast<double>(values.size());
    for (const double value : values) spread.mean += value / count;
    double squares = 0;
    for (const double value : values) squares += (value - spread.mean) * (value - spread.mean);
    if (values.size() > 1) spread.deviation = std::sqrt(squares / (count - 1));
    return spread;
}

bool beats(const Spread& a, const Spread& b) {
    if (a.count < 2 || b.count < 2) return false;
    const auto m = static_cast<double>(a.count);
    const auto n = static_cast<double>(b.count);
    const double variance = ((m - 1) * a.deviation * a.deviation + (n - 1) * b.deviation * b.deviation) / (m + n - 2);
    const double t = critical_t.at(std::min(a.count + b.count - 4, critical_t.size() - 1));
    return a.mean - b.mean > std::max(t * std::sqrt(variance * (1 / m + 1 / n)), least_gain * b.mean);
}

}  // namespace cnocl::autotune
