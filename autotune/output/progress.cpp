#include "autotune/output/progress.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "support/text.hpp"

namespace cnocl::autotune {
namespace {

constexpr std::size_t bar_width = 20;
constexpr std::size_t line_width = 79;

/// A screen's rate is an estimate, so it is never compared with one at full size.
std::string best_text(TrialStage stage, std::span<const Trial> trials) {
    double best = 0;
    for (const Trial& trial : trials) {
        if ((trial.stage == TrialStage::screen) == (stage == TrialStage::screen))
            best = std::max(best, trial.hashes_per_s);
    }
    return best == 0 ? "" : fmt::format(", best {}{} H/s", stage == TrialStage::screen ? "~" : "", rate_text(best));
}

}  // namespace

std::string rate_text(double rate) {
    const int decimals = rate > 0 ? 3 - static_cast<int>(std::floor(std::log10(rate))) : 0;
    return fmt::format("{:.{}f}", rate, std::clamp(decimals, 0, 3));
}

ProgressBar::ProgressBar(std::ostream& out, bool terminal, Candidate usual, std::size_t first_new)
    : out_{out}, terminal_{terminal}, usual_{usual}, seen_{first_new} {}

ProgressBar::~ProgressBar() {
    erase_bar();
}

void ProgressBar::erase_bar() {
    if (terminal_) out_ << '\r' << std::string(line_width, ' ') << '\r' << std::flush;
}

void ProgressBar::show(TrialStage stage, std::span<const Trial> trials, double now_s, double end_s) {
    for (; seen_ < trials.size(); ++seen_) {
        const Trial& trial = trials[seen_];
        if (trial.status == TrialStatus::ok) continue;
        erase_bar();
        out_ << fmt::format("  {}: {} ({})\n", name_of(trial.status), describe(trial.candidate, usual_),
                            printable(trial.reason));
    }
    if (now_s < next_s_ && stage == stage_) return;
    next_s_ = now_s + (terminal_ ? 0.2 : 10);
    stage_ = stage;

    const long left = std::lround(std::max(end_s - now_s, 0.0));
    const std::string text = fmt::format("{}:{:02} left, trial {} ({}){}", left / 60, left % 60, trials.size() + 1,
                                         name_of(stage), best_text(stage, trials));
    const std::string done(static_cast<std::size_t>(std::min(now_s / end_s, 1.0) * bar_width), '#');
    const std::string bar = fmt::format("  [{:-<{}}] {}", done, bar_width, text);
    out_ << (terminal_ ? fmt::format("\r{:<{}.{}}", bar, line_width, line_width) : "  " + text + "\n") << std::flush;
}

}  // namespace cnocl::autotune
