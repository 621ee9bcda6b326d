#pragma once

#include <optional>
#include <ostream>
#include <span>
#include <string>

#include "autotune/trial.hpp"

namespace cnocl::autotune {

/// A rate with as many decimals as it deserves: "11530", "38.2", "0.914".
[[nodiscard]] std::string rate_text(double rate);

/// Shows how far a run has come: a bar on a terminal, elsewhere a plain line now and then. Failures get a line each.
class ProgressBar {
public:
    /// Trials before `first_new` are from an earlier run.
    ProgressBar(std::ostream& out, bool terminal, Candidate usual, std::size_t first_new);
    ~ProgressBar();
    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;

    /// May be called as often as is convenient.
    void show(TrialStage stage, std::span<const Trial> trials, double now_s, double end_s);

private:
    void erase_bar();

    std::ostream& out_;
    bool terminal_;
    Candidate usual_;
    std::size_t seen_;
    std::optional<TrialStage> stage_;
    double next_s_ = 0;
};

}  // namespace cnocl::autotune
