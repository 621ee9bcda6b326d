#pragma once

#include <functional>
#include <optional>

#include "autotune/search/journal.hpp"
#include "autotune/search/loss_account.hpp"
#include "autotune/search/tuner.hpp"
#include "backend/engine/device_loop.hpp"

namespace cnocl::autotune {

/// Runs trials by handing candidates to an engine that is mining, so they hash real nonces with every check on. Its
/// clock runs only while the card works on the space's algorithm.
class MiningRunner : public TrialRunner {
public:
    /// `wait` is called between two looks at the engine. The plan that is preferred now is the default.
    MiningRunner(EngineState& engine, const Space& space, const Journal& journal, const TuningRun& run, double spent_s,
                 std::function<void()> wait);

    /// Puts the preferred plan back in use.
    ~MiningRunner() override;
    MiningRunner(const MiningRunner&) = delete;
    MiningRunner& operator=(const MiningRunner&) = delete;

    [[nodiscard]] double now() const override { return spent_s_; }

    /// Throws what `wait` throws, and Error (cancelled) once the card has moved on to another algorithm, or its plan
    /// was changed by an edit or by recovery. If the best candidate so far fails while the card mines with it between
    /// two trials, that failure is returned instead of the trial asked for.
    [[nodiscard]] std::optional<Trial> run(const TrialRequest& request) override;

    /// The default plan with the candidate's streams.
    [[nodiscard]] Plan plan_for(const Candidate& candidate) const;

private:
    /// A candidate's first round. Compiling and allocating may be slow, so it is timed from the first progress after
    /// all its streams have their memory.
    struct FirstRound {
        double start_s = 0;
        double work_before = 0;
        bool was_judged = false;
    };

    const Statistics& look();
    std::uint32_t put_in_use(const Candidate& candidate);
    [[nodiscard]] std::optional<Trial> measure(const TrialRequest& request);
    [[nodiscard]] bool may_end_early(const TrialRequest& request) const;
    [[nodiscard]] bool is_hopeless(const TrialRequest& request, FirstRound& round) const;
    [[nodiscard]] bool is_clear(const TrialRequest& request, std::optional<double> rate) const;
    [[nodiscard]] std::optional<Trial> failed_trial(TrialStage stage);
    [[nodiscard]] std::optional<Trial> make_up_for_losses(const TrialRequest& request);
    [[nodiscard]] bool has_survived(const Candidate& candidate) const;
    [[nodiscard]] bool has_failed() const;
    void find_leader();

    EngineState& engine_;
    const Space& space_;
    const Journal& journal_;
    std::vector<Candidate> fatal_;
    std::function<void()> wait_;
    SharedPlan preferred_;
    Statistics totals_;
    Clock::time_point looked_at_;
    Clock::time_point own_algorithm_at_;
    double spent_s_;
    std::optional<Candidate> in_use_;
    std::uint32_t trial_number_ = 0;
    bool is_journaled_ = false;  ///< The journal says that a candidate has started, and not yet how it ended.
    std::vector<Trial> trials_;
    double usual_rate_ = 0;
    unsigned faults_of_default_ = 0;
    std::optional<RankedCandidate> leader_;
    LossAccount account_;
};

}  // namespace cnocl::autotune
