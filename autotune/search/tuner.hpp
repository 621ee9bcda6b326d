#pragma once

#include <optional>
#include <span>
#include <vector>

#include "autotune/search/ranking.hpp"

namespace cnocl::autotune {

/// One trial to run.
struct TrialRequest {
    TrialStage stage = TrialStage::screen;
    Candidate candidate;
    double window_s = 0;              ///< The least time over which to measure.
    double timeout_s = 0;             ///< Taking longer is a timeout.
    double deadline_s = 0;            ///< On the runner's clock. A trial that is still running then is given up.
    std::vector<Candidate> upcoming;  ///< Likely to be asked for next, so worth compiling meanwhile.
};

/// Where trials run: in a child process, while mining, or on a recording.
class TrialRunner {
public:
    virtual ~TrialRunner() = default;

    /// Seconds of the budget spent so far.
    [[nodiscard]] virtual double now() const = 0;

    /// Nothing if the trial was given up, which says nothing about the candidate.
    [[nodiscard]] virtual std::optional<Trial> run(const TrialRequest& request) = 0;
};

struct Goal {
    double seconds = 240;
    Objective objective = Objective::speed;
    bool sweep = false;   ///< Screen every candidate first, outside the budget.
    bool screens = true;  ///< False where every trial must be real mining.
};

/// Shares the budget among the stages: the default, screening, a search at full size, and the finals.
class Tuner {
public:
    /// `earlier` are the trials of an interrupted run. The space and the runner must outlive the tuner.
    Tuner(const Space& space, const Goal& goal, TrialRunner& runner, std::vector<Trial> earlier = {});

    /// Throws what the runner throws, and Error (bad_input) if the time is up before the default has been measured.
    void run();

    [[nodiscard]] const std::vector<Trial>& trials() const { return trials_; }

    /// When the run will end, on the runner's clock.
    [[nodiscard]] double end() const { return end_; }

private:
    void measure_default();
    void sweep(std::vector<Candidate> list);
    void search(const Space& space, TrialStage stage, double until);
    [[nodiscard]] Space choose_start(const Space& space);
    void drop_those_far_behind(std::vector<Candidate>& field) const;
    void run_finals();

    /// Runs a trial of the queue's first candidate. Returns false if it was given up at `until`.
    bool attempt(TrialStage stage, std::span<const Candidate> queue, double until, double extra_window_s = 0);

    /// Like attempt(), but only if at least half of a typical trial fits before `until`.
    bool attempt_before(double until, TrialStage stage, std::span<const Candidate> queue);

    [[nodiscard]] double start_of_finals() const;
    [[nodiscard]] Space contenders() const;
    [[nodiscard]] std::vector<Candidate> finalists(std::size_t most) const;
    [[nodiscard]] bool tried(TrialStage stage, const Candidate& candidate) const;
    [[nodiscard]] double typical_seconds(TrialStage stage) const;

    const Space& space_;
    Goal goal_;
    TrialRunner& runner_;
    std::vector<Trial> trials_;
    double end_;
    double timeout_s_;
};

}  // namespace cnocl::autotune
