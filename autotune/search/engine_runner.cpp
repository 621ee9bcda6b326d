#include "autotune/search/engine_runner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "support/log.hpp"

namespace cnocl::autotune {
namespace {

/// A lap takes two rounds of all streams from the start, so a candidate that has none after five is less than half as
/// fast as the leader. Some drivers compile in the first launch, and deadline_ms is the measure of how slow that may
/// be.
double longest_wait(const TrialRequest& request) {
    if (request.leader_rate == 0) return HUGE_VAL;
    return 5 * request.candidate.hashes() / request.leader_rate + request.candidate.settings.deadline_ms * 1e-3 / 8;
}

/// A candidate whose rounds are longer than the pool's jobs would never finish a lap.
constexpr double most_waits_when_disturbed = 4;

}  // namespace

// Shorter laps scatter by several percent, and NVML averages the power over a second.
EngineRunner::EngineRunner(EngineState& engine, const History& history, const Journal& journal, Objective objective,
                           Host host)
    : engine_{engine},
      history_{history},
      journal_{journal},
      lap_seconds_{objective == Objective::efficiency ? 2.0 : 1.0},
      host_{std::move(host)} {}

EngineRunner::~EngineRunner() {
    engine_.end_trials();
    try {
        std::ignore = catch_up();
        note_stop();
    } catch (const std::exception& error) {
        log::write(log::Level::warning, error.what());
    }
}

void EngineRunner::note_stop() {
    if (std::exchange(started_, std::nullopt)) journal_.note_stop();
}

// A candidate that has never run may end the process, so the journal hears of it first.
void EngineRunner::enter(const TrialRequest& request) {
    const Candidate& candidate = request.candidate;
    const auto is_proof = [&](const Trial& trial) {
        return trial.candidate == candidate && trial.status == TrialStatus::ok;
    };
    if (started_ != candidate) note_stop();
    if (!started_ && candidate != history_.space().baseline() && std::ranges::none_of(history_.trials(), is_proof)) {
        journal_.note_start(candidate);
        started_ = candidate;
    }
    const std::vector streams(candidate.streams, StreamPlan{candidate.settings});
    entrants_.push_back(
        {request.stage, candidate, engine_.try_plan(history_.space().algorithm(), streams, lap_seconds_)});
}

/// Takes in what has happened to all entrants, up to the first fault.
std::optional<Trial> EngineRunner::catch_up() {
    for (auto entrant = entrants_.begin(); entrant != entrants_.end();) {
        const TrialReport before = std::exchange(entrant->seen, entrant->handle->report());
        seconds_ += entrant->seen.seconds - before.seconds;
        hashes_ += entrant->seen.hashes - before.hashes;
        // A device thread that is stuck in the driver reports nothing.
        if (TrialReport& seen = entrant->seen;
            seen.has_started && !seen.has_ended && engine_.card.state() == CardState::hung) {
            seen.has_ended = true;
            seen.fault = Error{Status::device_failed, engine_.card.problem()};
        }
        const Entrant now = *entrant;
        entrant = now.seen.has_ended ? entrants_.erase(entrant) : entrant + 1;
        if (!now.seen.fault) continue;
        const Space& space = history_.space();
        if (now.candidate != space.baseline()) {
            log::warning("{}: the settings on trial ({}) failed: {}", label(space.device()),
                         describe(now.candidate, space.baseline()), now.seen.fault->what());
        }
        return record({now.stage, now.candidate, trial_status(now.seen.fault->status()), now.seen.fault->what()});
    }
    return std::nullopt;
}

Trial EngineRunner::record(Trial trial) {
    trial.seconds = std::exchange(seconds_, 0);
    trial.hashes = std::exchange(hashes_, 0);
    journal_.add(trial);
    if (started_ == trial.candidate) started_.reset();
    return trial;
}

std::optional<Trial> EngineRunner::run(const TrialRequest& request) {
    if (std::optional<Trial> fault = catch_up()) return fault;
    const auto is_entered = [&] { return !entrants_.empty() && entrants_.back().candidate == request.candidate; };
    TrialReport at_start = is_entered() ? entrants_.back().seen : TrialReport{};
    TrialReport undisturbed = at_start;
    if (is_entered()) entrants_.back().stage = request.stage;

    while (seconds_ < request.seconds_left) {
        if (!is_entered() && host_.is_ready()) {
            enter(request);
            at_start = undisturbed = {};
        }
        host_.wait(request);
        if (std::optional<Trial> fault = catch_up()) return fault;
        if (!is_entered()) continue;

        const TrialReport& now = entrants_.back().seen;
        if (now.rates.size() > at_start.rates.size()) {
            return record({.stage = request.stage,
                           .candidate = request.candidate,
                           .hashes_per_s = now.rates.back(),
                           .watts = engine_.sensors->get(engine_.now()).watts.value_or(0)});
        }
        if (now.disturbances != undisturbed.disturbances) undisturbed = now;
        if (now.seconds - undisturbed.seconds > longest_wait(request) ||
            now.seconds - at_start.seconds > most_waits_when_disturbed * longest_wait(request)) {
            return record({request.stage, request.candidate, TrialStatus::timeout,
                           fmt::format("no rate in {:.0f} s", now.seconds - at_start.seconds)});
        }
    }
    seconds_ = hashes_ = 0;
    return std::nullopt;
}

std::optional<Trial> EngineRunner::finish() {
    engine_.end_trials();
    while (true) {
        if (std::optional<Trial> fault = catch_up()) return fault;
        if (entrants_.empty()) return std::nullopt;
        host_.wait({entrants_.back().stage, entrants_.back().candidate});
    }
}

}  // namespace cnocl::autotune
