#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "autotune/search/journal.hpp"
#include "autotune/search/search.hpp"
#include "backend/engine/engine_state.hpp"

namespace cnocl::autotune {

/// Runs trials by handing candidates to an engine that is mining, so they hash real nonces with every check on. Each
/// trial is one lap, and goes into the journal.
class EngineRunner : public TrialRunner {
public:
    /// What an engine's owner decides.
    struct Host {
        /// Sleeps for a moment while a trial is under way. It throws to end the search.
        std::function<void(const TrialRequest&)> wait;

        /// Whether the card is in a state to be given a candidate.
        std::function<bool()> is_ready;
    };

    /// The history is only read. It and the journal must outlive this.
    EngineRunner(EngineState& engine, const History& history, const Journal& journal, Objective objective, Host host);

    /// Brings the card's own plan back.
    ~EngineRunner() override;
    EngineRunner(const EngineRunner&) = delete;
    EngineRunner& operator=(const EngineRunner&) = delete;

    /// The time counts only while the card works. Faults are logged.
    [[nodiscard]] std::optional<Trial> run(const TrialRequest& request) override;

    /// Waits for the last candidate's last batch, and returns its fault if it has had one since its last trial.
    [[nodiscard]] std::optional<Trial> finish();

private:
    /// A candidate that the engine has been given.
    struct Entrant {
        TrialStage stage;
        Candidate candidate;
        std::shared_ptr<const PlanTrial> handle;
        TrialReport seen;
    };

    void enter(const TrialRequest& request);
    [[nodiscard]] std::optional<Trial> catch_up();
    [[nodiscard]] Trial record(Trial trial);
    void note_stop();

    EngineState& engine_;
    const History& history_;
    const Journal& journal_;
    double lap_seconds_;
    Host host_;
    std::vector<Entrant> entrants_;     ///< Until they have ended. The latest is last.
    std::optional<Candidate> started_;  ///< The journal says that it has started, and not yet how it ended.
    double seconds_ = 0;                ///< These two since the last trial that was recorded.
    double hashes_ = 0;
};

}  // namespace cnocl::autotune
