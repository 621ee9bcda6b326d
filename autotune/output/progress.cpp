#include "autotune/output/progress.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "support/text.hpp"

namespace cnocl::autotune {
namespace {

constexpr std::size_t bar_width = 20;

std::string best_text(std::span<const Trial> trials) {
    double best = 0;
    for (const Trial& trial : trials) best = std::max(best, trial.hashes_per_s);
    return best == 0 ? "" : fmt::format(", best {} H/s", rate_text(best));
}

}  // namespace

std::string progress_text(TrialStage stage, std::span<const Trial> trials, double now_s, double end_s) {
    const std::string done(static_cast<std::size_t>(std::clamp(now_s / end_s, 0.0, 1.0) * bar_width), '#');
    const long left = std::lround(std::max(end_s - now_s, 0.0));
    return fmt::format("[{:-<{}}] {}:{:02} left, trial {} ({}){}", done, bar_width, left / 60, left % 60,
                       trials.size() + 1, name_of(stage), best_text(trials));
}

std::string failure_text(const Trial& trial, const Candidate& baseline) {
    return fmt::format("{}: {} ({})", name_of(trial.status), describe(trial.candidate, baseline),
                       printable(trial.reason));
}

}  // namespace cnocl::autotune
