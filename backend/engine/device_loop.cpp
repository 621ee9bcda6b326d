#include "backend/engine/device_loop.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "backend/engine/stream/errors.hpp"
#include "backend/plan/spread.hpp"
#include "support/log.hpp"

namespace cnocl {
namespace {

using namespace std::chrono_literals;

constexpr auto status_period = 60s;
constexpr auto free_memory_period = 5s;
constexpr auto idle_sleep = 1s;

/// Between two batches a stream may be without work for a moment. After this long, its workers have paused.
constexpr auto longest_gap = 100ms;

/// Each change of a plan's form drains all streams, so the form for light loads returns only after a lull this long.
constexpr auto shortest_lull = 2s;

/// A step that comes this much later than was asked for means that the process was stopped.
constexpr auto longest_delay = 250ms;

/// The wrong hashes that workers find within this time have one cause, and make one fault.
constexpr auto same_doubt = 10s;

// How long the driver may keep this thread before the device counts as hung. Launches have deadline_ms instead.
constexpr auto longest_build = 5min;
constexpr auto longest_memory_measurement = 60s;
constexpr auto longest_other_call = 30s;

}  // namespace

bool DeviceLoop::Run::is_for(const Algorithm& wanted, const Plan& plan) const {
    return algorithm == wanted && std::ranges::equal(asked, plan.streams, {}, {}, &StreamPlan::settings);
}

DeviceLoop::DeviceLoop(EngineState& state, std::unique_ptr<Driver> driver, OnFault on_fault)
    : state_{state},
      driver_{std::move(driver)},
      on_fault_{on_fault},
      scheduler_{state, *driver_},
      heat_guard_{state.device, state.sensors} {}

Clock::duration DeviceLoop::step() {
    const Clock::time_point now = state_.now();
    Clock::duration passed = now - std::exchange(stepped_at_, now);
    if (passed > slept_ + longest_delay) {
        state_.statistics.count(&Statistics::interruptions);
        passed = slept_;
    }
    log_status();
    slept_ = work();
    take_stock(passed);
    return slept_;
}

Clock::duration DeviceLoop::work() {
    scheduler_.free_streams_set_aside();
    if (!fault_ && state_.card.state() == CardState::hung)
        note_fault({Status::device_failed, state_.card.problem()}, true);
    if (state_.take_wrong_hash()) {
        scheduler_.distrust();
        if (!fault_ && running_ && state_.now() - doubted_at_ >= same_doubt) {
            doubted_at_ = state_.now();
            note_fault({Status::wrong_result, "a hash differs from the reference's"}, true);
        }
    }
    std::erase_if(paused_until_, [&](const auto& pause) { return pause.second <= state_.now(); });
    if (!fault_) {
        try {
            translating_errors([this] { mine(); });
        } catch (const Error& fault) {
            note_fault(fault, false);
        } catch (const std::exception& fault) {
            note_fault({Status::device_failed, fault.what()}, false);
        }
    }

    // Every fault costs the context and all work in flight, since neither can be trusted after one.
    if (fault_) {
        if (!drop_context()) return state_.card.state() == CardState::hung ? 100ms : 1ms;
        recover(*std::exchange(fault_, std::nullopt));
        state_.watchdog.expect_device_by(state_.now() + longest_other_call);
        return {};
    }

    const Clock::time_point now = state_.now();
    const bool busy = !scheduler_.idle();
    state_.watchdog.expect_device_by(busy ? scheduler_.deadline() : now + longest_other_call);
    if (state_.card.state() == CardState::cooling && !scheduler_.is_running()) return 50ms;
    if (busy || next_ || scheduler_.is_building() || duty_cycle_.is_resting()) return scheduler_.poll_interval();
    Clock::duration sleep = idle_sleep;
    for (const auto& [algorithm, until] : paused_until_) sleep = std::min(sleep, until - now);
    return sleep;
}

std::optional<Algorithm> DeviceLoop::due_algorithm() {
    return state_.queue.due_algorithm([&](const Algorithm& each) { return paused_until_.contains(each.name); });
}

void DeviceLoop::mine() {
    if (!state_.queue.is_in_use()) return rest();
    state_.is_at_rest = false;
    if (running_) state_.watchdog.expect_device_by(scheduler_.deadline());
    const std::optional<Algorithm> due = due_algorithm();
    if (!due && !running_) {
        if (state_.card.state() == CardState::cooling) std::ignore = pauses();
        return;
    }
    const Algorithm algorithm = due ? *due : running_->algorithm;
    if (!running_) set_algorithm(algorithm);

    const SharedPlan own = plan_for(algorithm);
    if (!own) return;
    if (pauses()) return scheduler_.hold();
    if (running_) scheduler_.advance();

    // The plan to run is the card's own, unless recovery has lowered it or a trial stands in for it.
    SharedPlan plan = recovery(algorithm).plan_to_run(own);
    std::shared_ptr<PlanTrial> trial = state_.wanted_trial();
    if (trial && (plan != own || !trial->stands_in_for(algorithm, *own)))
        std::exchange(trial, nullptr)->end_unless_started();
    if (trial) plan = trial->plan();

    if (due && !state_.queue.has_only_blobs(algorithm, spread_capacity(*plan))) loaded_at_ = state_.now();
    if (due) spreads_ = !trial && state_.now() - loaded_at_ >= shortest_lull;
    const bool is_candidate =
        trial && !std::ranges::equal(plan->streams, own->streams, {}, &StreamPlan::settings, &StreamPlan::settings);
    if (!change_to(algorithm, plan, trial, is_candidate)) return;
    if (!next_ && !runs_candidate_ && scheduler_.is_proven()) recovery(algorithm).note_success(*running_->tested);
    scheduler_.feed();
}

/// Leaves the card to other programs. Unfinished batches go back to the queue, so a pause loses no nonce.
void DeviceLoop::rest() {
    if (state_.card.state() == CardState::cooling) std::ignore = pauses();
    if (!state_.is_at_rest) state_.is_at_rest = free_card() && scheduler_.free_streams_set_aside();
}

/// Call until it is true.
bool DeviceLoop::free_card() {
    if (!drop_context()) return false;
    running_.reset();
    next_.reset();
    set_trial(nullptr);
    return true;
}

void DeviceLoop::set_algorithm(const Algorithm& algorithm) {
    if (std::exchange(algorithm_, algorithm) == algorithm) return;
    state_.statistics.update([&](Statistics& totals) { totals.algorithm = algorithm; });
}

/// Returns null if the algorithm has no plan, and fails those of its workers that cannot wait for an edit of the
/// config. The card's memory is freed meanwhile, unless another algorithm has a use for it.
SharedPlan DeviceLoop::plan_for(const Algorithm& algorithm) {
    try {
        SharedPlan plan = state_.plans->get(algorithm);
        limits_ = plan->limits;
        state_.card.apply(CardEvent::turned_on);
        return plan;
    } catch (const Error& error) {
        state_.queue.fail(algorithm, error, WorkQueue::Patience::bounded);
        if (const auto trial = state_.wanted_trial()) trial->end_unless_started();
        if (due_algorithm().value_or(algorithm_) != algorithm) {
            state_.wakeup.notify();
            return nullptr;
        }
        set_algorithm(algorithm);
        const bool is_awaited = state_.queue.has_ranges();
        if (state_.card.apply(CardEvent::turned_off, error.what()) && is_awaited) {
            log::warning("{}; the card rests meanwhile", error.what());
        }
        if (running_) std::ignore = free_card();
        return nullptr;
    }
}

/// Whether nothing may be launched now, for the card's heat or its load_percent.
bool DeviceLoop::pauses() {
    const Clock::time_point now = state_.now();
    const std::optional<std::string> heat = heat_guard_.find_heat(limits_, now, !scheduler_.idle());
    if (!heat) {
        state_.card.apply(CardEvent::cooled);
        if (duty_cycle_.is_resting()) state_.queue.note_progress();
        return duty_cycle_.is_resting();
    }
    if (state_.card.apply(CardEvent::too_hot, *heat)) {
        state_.statistics.count(&Statistics::heat_pauses);
        cool_at_ = now;
    }
    if (now - cool_at_ >= HeatGuard::longest_cooling) {
        state_.queue.fail(std::nullopt, heat_guard_.not_cooled(), WorkQueue::Patience::bounded);
    }
    return true;
}

/// Returns whether streams may be fed. The old plan mines on while the new one's kernels are built, and then its
/// batches finish.
bool DeviceLoop::change_to(const Algorithm& algorithm, const SharedPlan& plan, std::shared_ptr<PlanTrial> trial,
                           bool is_candidate) {
    if (running_ && running_->is_for(algorithm, *plan) && running_->is_spread == spreads_) {
        next_.reset();
        set_algorithm(algorithm);
        set_trial(std::move(trial), is_candidate);
        return true;
    }
    next_candidate_ = is_candidate ? trial : nullptr;
    const bool ready = is_ready(algorithm, plan);
    next_candidate_.reset();
    if (!ready) return true;
    if (runs_candidate_ && trial_->report().rates.empty()) scheduler_.stop();  // It may be too slow to wait for.
    if (!scheduler_.idle()) return false;

    state_.watchdog.expect_device_by(state_.now() + longest_build);
    set_algorithm(algorithm);
    running_ = std::exchange(next_, std::nullopt);
    state_.statistics.update([&](Statistics& totals) {
        totals.plan = running_->tested;
        totals.is_lowered = recovery(algorithm).has_lowered();
        ++totals.interruptions;
    });
    set_trial(std::move(trial), is_candidate);
    if (!runs_candidate_ && recovery(algorithm).doubts_kernels()) scheduler_.distrust();
    scheduler_.change_plan(algorithm, running_->scheduled);
    return true;
}

/// Makes the plan the next one. It is ready at once if nothing could mine while its kernels are built.
bool DeviceLoop::is_ready(const Algorithm& algorithm, const SharedPlan& plan) {
    const auto tested = [&](Plan each) {
        for (StreamPlan& stream : each.streams) {
            stream.settings = driver_->without_failing_features(algorithm, stream.settings);
        }
        return each;
    };
    if (!next_ || !next_->is_for(algorithm, *plan) || next_->is_spread != spreads_) {
        state_.watchdog.expect_device_by(state_.now() + longest_build);
        if (!running_ || algorithm != algorithm_) state_.card.apply(CardEvent::starts_over);
        next_ = {algorithm, plan->settings(), plan, spreads_};
        next_->tested = std::make_shared<const Plan>(tested(*plan));
        next_->scheduled = spreads_ ? tested(spread(state_.device, algorithm, *plan)) : *next_->tested;
    }
    if (!running_ || algorithm != algorithm_) return true;
    const std::vector<StreamPlan>& streams = next_->scheduled.streams;
    for (std::size_t& built = next_->streams_built; built < streams.size(); ++built) {
        if (!driver_->build_ahead(algorithm, streams[built].settings)) return false;
    }
    return true;
}

void DeviceLoop::set_trial(std::shared_ptr<PlanTrial> trial, bool is_candidate) {
    runs_candidate_ = is_candidate;
    if (trial == trial_) return;
    if (trial_) trial_->follow(state_.statistics.get(), 0);
    if (trial_) trial_->end();
    trial_ = std::move(trial);
    if (trial_) trial_->start(state_.statistics.get());
    state_.statistics.update([&](Statistics& totals) { totals.on_trial = trial_ != nullptr; });
}

Recovery& DeviceLoop::recovery(const Algorithm& algorithm) {
    // A card on which a launch still hangs is not asked, since that would hang too.
    const auto measure_memory = [this](std::uint64_t wanted) {
        state_.watchdog.expect_device_by(state_.now() + longest_memory_measurement);
        return scheduler_.free_streams_set_aside() ? driver_->measure_free_memory(wanted) : 0;
    };
    const auto found = recoveries_.find(algorithm.name);
    if (found != recoveries_.end()) return found->second;
    return recoveries_.try_emplace(algorithm.name, state_.device, algorithm, measure_memory, state_.now).first->second;
}

// The trial hears of its fault at once, since dropping the context may take longer than a tuner waits.
void DeviceLoop::note_fault(const Error& fault, bool is_counted) {
    fault_ = fault;
    blames_candidate_ = next_candidate_ || runs_candidate_;
    const std::shared_ptr<PlanTrial> trial = next_candidate_ ? std::exchange(next_candidate_, nullptr) : trial_;
    state_.statistics.count(&Statistics::interruptions);
    state_.card.apply(blames_candidate_ ? CardEvent::starts_over : CardEvent::fault,
                      blames_candidate_ ? "" : fault.what());
    // A candidate that fails before it has handed on a hash says nothing about the card.
    if (!is_counted && (!blames_candidate_ || trial->report().hashes > 0)) state_.count_fault(fault.status());
    if (blames_candidate_ && !state_.wanted_trial())
        log::warning("{}: the last settings on trial failed: {}", label(state_.device), fault.what());
    if (trial) trial->end(fault);
}

/// Call until it is true: ends the work and frees the context, but for any streams that hang.
bool DeviceLoop::drop_context() {
    scheduler_.stop();
    const bool hung = state_.card.state() == CardState::hung;
    const bool stopped = scheduler_.has_stopped() || (hung && scheduler_.set_streams_aside());
    // Dropping the kernels may have to wait for a build.
    state_.watchdog.expect_device_by(stopped ? state_.now() + longest_build : scheduler_.deadline());
    if (!stopped) return false;
    scheduler_.reset();
    driver_->reset();
    state_.card.apply(CardEvent::hang_ended);
    return true;
}

bool DeviceLoop::shut_down() {
    set_trial(nullptr);
    // After a hang nobody waits for this any more, so there is no need to put the streams aside.
    scheduler_.stop();
    state_.watchdog.expect_device_by(scheduler_.deadline());
    if (!scheduler_.has_stopped() || !drop_context()) return false;
    if (scheduler_.free_streams_set_aside()) return true;
    state_.card.apply(CardEvent::hang);
    return false;
}

void DeviceLoop::recover(const Error& fault) {
    // With nothing running, the fault came while the next plan's features were tested.
    const std::optional<Run> failed = running_ ? running_ : next_;
    running_.reset();
    next_.reset();
    set_trial(nullptr);
    // No trial is fair until the card has finished a batch of its own plan again.
    if (const auto trial = state_.wanted_trial()) trial->end_unless_started();
    if (blames_candidate_) return;
    if (on_fault_ == OnFault::stop) return state_.queue.fail(algorithm_, fault);
    if (!failed) {
        paused_until_[algorithm_.name] = state_.now() + idle_sleep;
        return state_.queue.fail(algorithm_, fault, WorkQueue::Patience::bounded);
    }

    try {
        const auto [pause, loss] = recovery(algorithm_).respond(fault, *failed->tested);
        if (loss) {
            state_.card.apply(CardEvent::given_up, loss->what());
            state_.queue.fail(algorithm_, *loss, WorkQueue::Patience::bounded);
        }
        // If nobody is left waiting, the next caller gets a try at once.
        if (!loss || state_.queue.has_ranges()) paused_until_[algorithm_.name] = state_.now() + pause;
    } catch (const Error& given_up) {
        state_.card.apply(CardEvent::given_up, given_up.what());
        state_.queue.fail(algorithm_, given_up);
    }
}

/// After each step: whether the card has work, when it has to rest, and what its trial has done.
void DeviceLoop::take_stock(Clock::duration passed) {
    const Clock::time_point now = state_.now();
    const std::uint32_t launch_ms = running_ ? running_->asked.front().launch_ms : 0;
    duty_cycle_.update(now, scheduler_.is_running(), running_ ? limits_.load_percent : 100, launch_ms);

    const bool pausing = state_.card.state() == CardState::cooling || duty_cycle_.is_resting();
    if (!scheduler_.idle() || pausing) busy_at_ = now;
    fed_at_ = scheduler_.is_starved() ? std::max(fed_at_, state_.queue.posted_at()) : now;
    const bool steady = !pausing && now - std::min(busy_at_, fed_at_) < longest_gap;
    if (!steady) state_.statistics.count(&Statistics::interruptions);
    if (!scheduler_.idle()) state_.card.apply(CardEvent::work_came);
    if (now - busy_at_ >= idle_sleep) state_.card.apply(CardEvent::work_ran_out);
    if (trial_) trial_->follow(state_.statistics.get(), steady ? std::chrono::duration<double>{passed}.count() : 0);

    // During a pause too, so that the plan fits beside a game that has started meanwhile.
    const bool is_paused = state_.is_at_rest && !state_.queue.released_at() && state_.statistics.get().plan;
    if (!(running_ || is_paused) || fault_ || now - asked_memory_at_ < free_memory_period) return;
    asked_memory_at_ = now;
    const std::uint64_t free_bytes = driver_->reported_free_memory();
    if (free_bytes == 0) return;
    state_.statistics.update([&](Statistics& totals) { totals.available_bytes = free_bytes + totals.memory_bytes; });
}

void DeviceLoop::log_status() {
    const Clock::time_point now = state_.now();
    if (now - logged_at_ < status_period) return;
    const Statistics totals = state_.statistics.get();
    if (!algorithm_.name.empty() && !state_.queue.released_at()) {
        const Readings readings = state_.sensors->get(now);
        std::string sensors;
        if (readings.celsius[core]) sensors += fmt::format(", {:.0f} C", *readings.celsius[core]);
        if (readings.watts) sensors += fmt::format(", {:.0f} W", *readings.watts);
        log::info("{}: {}, {} at {:.1f} H/s{}; {} wrong hashes in {} checks, {} driver errors", label(state_.device),
                  status_word(state_.card.state(), totals.on_trial), algorithm_.name,
                  static_cast<double>(totals.hashes - logged_hashes_) / seconds_between(logged_at_, now), sensors,
                  totals.wrong_results, totals.checks, totals.driver_errors());
    }
    logged_at_ = now;
    logged_hashes_ = totals.hashes;
}

}  // namespace cnocl
