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

/// A trial ends after its first round if that took this long, or was this much slower or faster than the leader (the
/// best candidate so far). Self-tests can delay a short first round, so a slow one must differ more than a fast one.
constexpr double long_round_s = 2;
constexpr double clearly_slower = 0.9;
constexpr double clearly_faster = 1.05;

/// A candidate is given up if it does less than this share of the leader's work in the time of its first round. Streams
/// start one after another, so an equal one may do only 0.7.
constexpr double hopeless_share = 0.45;
constexpr double least_launches = 5;  // In that time.

/// This many faults of the default are taken as transient. The next one rules it out like any other candidate.
constexpr unsigned most_transient_faults = 2;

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
      trials_{run.trials},
      account_(preferred_->tuning.seconds) {
    find_leader();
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
    const Statistics before = std::exchange(totals_, engine_.snapshot());
    const Clock::time_point now = engine_.now();
    const bool own = totals_.algorithm == space_.algorithm();
    const bool working = totals_.state == CardState::mining || totals_.state == CardState::tuning;
    const double passed_s = seconds_between(std::exchange(looked_at_, now), now);
    if (own && working) {
        const double mined_s = std::min(passed_s, 1.0);  // A process that was stopped has not mined.
        spent_s_ += mined_s;
        // What a new job drops is not the search's loss.
        account_.add(std::max(totals_.work_done_now() - before.work_done_now(), 0.0), mined_s);
    }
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
    plan.tries_usual_settings = candidate == space_.start();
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
        trial = make_up_for_losses(request);
        if (trial) break;
        if (now() >= request.deadline_s) return std::nullopt;
        is_journaled_ = !has_survived(request.candidate);
        if (is_journaled_) journal_.note_start(request.candidate);
        trial = measure(request);
        if (!trial && std::exchange(is_journaled_, false)) journal_.note_stop();
    }
    trial->seconds = now() - start;
    journal_.add(*trial);
    is_journaled_ = false;
    trials_.push_back(*trial);
    find_leader();
    return trial;
}

/// Nothing if the time ran out, or if the candidate never got an undisturbed stretch.
std::optional<Trial> MiningRunner::measure(const TrialRequest& request) {
    const std::uint32_t number = put_in_use(request.candidate);
    std::optional<RateMeter> meter;
    std::optional<FirstRound> first_round;
    std::uint64_t interruptions = 0;
    bool disturbed = false;
    for (double timeout = HUGE_VAL; now() < timeout;) {
        const Statistics& totals = look();
        if (now() >= request.deadline_s) return std::nullopt;
        if (has_failed()) return failed_trial(request.stage);
        if (!totals.plan || totals.plan->trial != number) continue;
        if (!meter) timeout = now() + request.timeout_s;
        if (!meter || totals.interruptions != interruptions) {
            disturbed = meter.has_value();
            interruptions = totals.interruptions;
            meter.emplace(totals, request.candidate.streams, request.window_s);
            first_round.reset();
        }
        const bool has_its_memory = totals.memory_bytes >= space_.bytes(request.candidate);
        if (!first_round && has_its_memory && totals.hashes_under_way_now > 0) {
            first_round = {now(), totals.work_done_now()};
        }
        if (first_round && is_hopeless(request, *first_round)) {
            return Trial{request.stage, request.candidate, TrialStatus::timeout, "far slower than the best so far"};
        }
        std::optional<double> rate = meter->add(totals);
        if (!rate && is_clear(request, meter->early_rate())) rate = meter->early_rate();
        if (rate) return Trial{.stage = request.stage, .candidate = request.candidate, .hashes_per_s = *rate};
    }
    if (disturbed) return std::nullopt;
    return Trial{request.stage, request.candidate, TrialStatus::timeout,
                 fmt::format("no result in {:.0f} s", request.timeout_s)};
}

bool MiningRunner::may_end_early(const TrialRequest& request) const {
    return leader_ && request.stage != TrialStage::final && !has_survived(request.candidate);
}

/// Whether the first round's rate is enough to tell the search which way to go.
bool MiningRunner::is_clear(const TrialRequest& request, std::optional<double> rate) const {
    if (!rate || !may_end_early(request)) return false;
    const double share = *rate / leader_.value().rate.mean;
    return share < clearly_slower || share > clearly_faster || request.candidate.hashes() / *rate >= long_round_s;
}

/// Judges once, when a round at the leader's rate would be over. Progress shows only launch by launch, so a short round
/// is not judged. Nor is cn/r, which runs slowly until its height has been compiled.
bool MiningRunner::is_hopeless(const TrialRequest& request, FirstRound& round) const {
    if (round.was_judged || !may_end_early(request) || space_.algorithm().quirks.program) return false;
    const double round_s = request.candidate.hashes() / leader_.value().rate.mean;
    const double shortest_s = std::max(request.window_s, least_launches * request.candidate.settings.launch_ms / 1000);
    round.was_judged = now() - round.start_s >= round_s;
    return round.was_judged && round_s >= shortest_s &&
           totals_.work_done_now() - round.work_before < hopeless_share * request.candidate.hashes();
}

bool MiningRunner::has_failed() const {
    return totals_.trial_fault && totals_.trial_fault->trial == trial_number_;
}

/// After a candidate's fault the engine goes back to the default. Nothing is returned if the card was to blame: if the
/// default fails too, or if this was one of the first few faults of the default itself.
std::optional<Trial> MiningRunner::failed_trial(TrialStage stage) {
    const Candidate candidate = std::exchange(in_use_, std::nullopt).value();
    const Statistics before = totals_;
    while (look().batches == before.batches) continue;
    if (totals_.errors != before.errors) return std::nullopt;
    if (candidate == space_.start() && ++faults_of_default_ <= most_transient_faults) return std::nullopt;
    const Error& fault = before.trial_fault.value().error;
    return Trial{stage, candidate, trial_status(fault.status()), fault.what()};
}

/// Slow candidates are paid for by mining with the best one so far. Returns a trial only if that one fails meanwhile.
std::optional<Trial> MiningRunner::make_up_for_losses(const TrialRequest& request) {
    if (!leader_) return std::nullopt;
    account_.set_terms({usual_rate_, leader_->rate.mean, leader_->candidate.hashes()}, request.stage, now());
    if (account_.seconds_owed() == 0) return std::nullopt;

    // The time is fixed once the last candidate's batches are done, since a throttled card might never catch up.
    const std::uint32_t number = put_in_use(leader_->candidate);
    for (std::optional<double> end; now() < std::min(end.value_or(HUGE_VAL), request.deadline_s);) {
        const Statistics& totals = look();
        if (has_failed()) return failed_trial(request.stage);
        if (!end && totals.plan && totals.plan->trial == number) end = now() + account_.seconds_owed();
    }
    account_.settle();
    return std::nullopt;
}

bool MiningRunner::has_survived(const Candidate& candidate) const {
    const auto is_proof = [&](const Trial& trial) {
        return trial.candidate == candidate && trial.status == TrialStatus::ok;
    };
    return candidate == space_.start() || std::ranges::any_of(trials_, is_proof);
}

void MiningRunner::find_leader() {
    const std::vector<RankedCandidate> ranked = ranking(space_, trials_, TrialStage::full, Objective::speed);
    leader_.reset();
    if (!ranked.empty() && ranked.front().status == TrialStatus::ok) leader_ = leanest_of_the_best(ranked);
    const auto usual = std::ranges::find(ranked, space_.start(), &RankedCandidate::candidate);
    if (usual != ranked.end()) usual_rate_ = usual->rate.mean;
}

}  // namespace cnocl::autotune
