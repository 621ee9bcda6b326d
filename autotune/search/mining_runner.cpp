#include "autotune/search/mining_runner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <utility>

#include "backend/engine/rate_meter.hpp"
#include "support/log.hpp"

namespace cnocl::autotune {
namespace {

/// On average, the card makes at least this share of its default rate during a search.
constexpr double least_share = 0.94;

/// After this long on another algorithm, the search is put off until its own comes back.
constexpr std::chrono::seconds longest_absence{3};

}  // namespace

MiningRunner::MiningRunner(EngineState& engine, const Space& space, const Journal& journal, const TuningRun& run,
                           double spent_s, std::function<void()> wait)
    : engine_{engine},
      space_{space},
      journal_{journal},
      fatal_{run.fatal},
      wait_{std::move(wait)},
      preferred_{engine.plans.preferred(space.algorithm())},
      totals_{engine.snapshot()},
      looked_at_{engine.now()},
      own_algorithm_at_{looked_at_},
      spent_s_{spent_s},
      survivors_{space.start()} {
    for (const Trial& trial : run.trials) learn_from(trial);
}

MiningRunner::~MiningRunner() {
    engine_.plans.end_trial(space_.algorithm());
    try {
        if (is_journaled_) journal_.note_stop();
    } catch (const std::exception& error) {
        log::write(log::Level::warning, error.what());
    }
}

Plan MiningRunner::plan_for(const Candidate& candidate) const {
    Plan plan = *preferred_;
    plan.streams.assign(candidate.streams, {candidate.settings, preferred_->streams.front().origins});
    return plan;
}

const Statistics& MiningRunner::look() {
    wait_();
    totals_ = engine_.snapshot();
    const Clock::time_point now = engine_.now();
    const bool own = totals_.algorithm == space_.algorithm();
    const bool working = totals_.state == CardState::mining || totals_.state == CardState::tuning;
    const double passed_s = seconds_between(std::exchange(looked_at_, now), now);
    if (own && working) spent_s_ += std::min(passed_s, 1.0);  // A process that was stopped has not mined.
    if (own) own_algorithm_at_ = now;

    const bool lowered = own && totals_.plan && totals_.plan->is_lowered;
    if (lowered || now - own_algorithm_at_ > longest_absence ||
        engine_.plans.preferred(space_.algorithm()) != preferred_) {
        throw Error{Status::cancelled, "the card has other work or another plan"};
    }
    return totals_;
}

/// Returns the number that the engine knows it by.
std::uint32_t MiningRunner::put_in_use(const Candidate& candidate) {
    static std::atomic<std::uint32_t> last_number;
    if (in_use_ == candidate) return trial_number_;
    Plan plan = plan_for(candidate);
    plan.trial = trial_number_ = ++last_number;
    if (!engine_.plans.start_trial(space_.algorithm(), preferred_, std::move(plan))) {
        throw Error{Status::cancelled, "the card has another plan"};
    }
    in_use_ = candidate;
    return trial_number_;
}

std::optional<Trial> MiningRunner::run(const TrialRequest& request) {
    const double start = now();
    std::optional<Trial> trial;
    const auto is_requested = [&](const Candidate& each) {
        return space_.identity(each) == space_.identity(request.candidate);
    };
    if (std::ranges::any_of(fatal_, is_requested)) {
        trial = {request.stage, request.candidate, TrialStatus::crashed, "the miner ended while this was being tried"};
    }
    while (!trial) {
        make_up_for_losses(request.deadline_s);
        if (now() >= request.deadline_s) return std::nullopt;
        is_journaled_ = std::ranges::count(survivors_, request.candidate) == 0;
        if (is_journaled_) journal_.note_start(request.candidate);

        const double work_before = totals_.work_done();
        const double before = now();
        trial = measure(request);
        surplus_ += totals_.work_done() - work_before - least_share * usual_rate_ * (now() - before);
        if (usual_rate_ == 0) surplus_ = 0;
        if (!trial && std::exchange(is_journaled_, false)) journal_.note_stop();
    }
    trial->seconds = now() - start;
    journal_.add(*trial);
    is_journaled_ = false;
    learn_from(*trial);
    return trial;
}

/// Nothing if the time ran out, or if the candidate never got an undisturbed stretch.
std::optional<Trial> MiningRunner::measure(const TrialRequest& request) {
    const std::uint32_t number = put_in_use(request.candidate);
    std::optional<RateMeter> meter;
    std::uint64_t interruptions = 0;
    bool disturbed = false;
    for (double timeout = HUGE_VAL; now() < timeout;) {
        const Statistics& totals = look();
        if (now() >= request.deadline_s) return std::nullopt;
        if (totals.trial_fault && totals.trial_fault->trial == number) {
            const Error fault = totals.trial_fault->error;
            if (!card_is_sound()) return std::nullopt;
            return Trial{request.stage, request.candidate, trial_status(fault.status()), fault.what()};
        }
        if (!totals.plan || totals.plan->trial != number) continue;
        if (!meter) timeout = now() + request.timeout_s;
        if (!meter || totals.interruptions != interruptions) {
            disturbed = meter.has_value();
            interruptions = totals.interruptions;
            meter.emplace(totals, request.candidate.streams, request.window_s);
        }
        if (const std::optional<double> rate = meter->add(totals)) {
            return Trial{.stage = request.stage, .candidate = request.candidate, .hashes_per_s = *rate};
        }
    }
    if (disturbed) return std::nullopt;
    return Trial{request.stage, request.candidate, TrialStatus::timeout,
                 fmt::format("no result in {:.0f} s", request.timeout_s)};
}

/// After a candidate's fault the engine goes back to the default. If that fails too, the candidate was not to blame.
bool MiningRunner::card_is_sound() {
    in_use_.reset();
    const Statistics before = totals_;
    while (look().batches == before.batches) continue;
    return totals_.errors == before.errors;
}

/// Slow candidates are paid for by mining with the best one so far.
void MiningRunner::make_up_for_losses(double until) {
    if (surplus_ >= 0 || !leader_) return;
    const double seconds = -std::exchange(surplus_, 0) / (leader_->hashes_per_s - least_share * usual_rate_);
    put_in_use(leader_->candidate);
    for (const double end = std::min(now() + seconds, until); now() < end;) look();
    if (totals_.trial_fault && totals_.trial_fault->trial == trial_number_) {
        in_use_.reset();
        leader_.reset();
    }
}

void MiningRunner::learn_from(const Trial& trial) {
    if (trial.status != TrialStatus::ok) {
        if (leader_ && leader_->candidate == trial.candidate) leader_.reset();
        return;
    }
    survivors_.push_back(trial.candidate);
    if (usual_rate_ == 0 && trial.candidate == space_.start()) usual_rate_ = trial.hashes_per_s;
    if (trial.hashes_per_s >= (leader_ ? leader_->hashes_per_s : usual_rate_)) leader_ = trial;
}

}  // namespace cnocl::autotune
