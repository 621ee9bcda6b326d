#include "backend/engine/device_loop.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "backend/engine/stream/errors.hpp"
#include "support/log.hpp"

namespace cnocl {
namespace {

using namespace std::chrono_literals;

constexpr auto status_period = 60s;
constexpr auto idle_sleep = 1s;

/// For workers that cannot wait for ever.
constexpr auto longest_cooling = 60s;

/// Between two batches a device may be without work for a moment. After this long, its workers have paused.
constexpr auto longest_gap = 100ms;

// How long the driver may keep this thread before the device counts as hung. Launches have deadline_ms instead.
constexpr auto longest_build = 5min;
constexpr auto longest_memory_measurement = 60s;
constexpr auto longest_other_call = 30s;

}  // namespace

Statistics EngineState::snapshot() {
    Statistics totals = statistics.get();
    if (!queue.is_hung()) return totals;
    if (totals.state != CardState::recovering && totals.state != CardState::lost) ++totals.errors;
    totals.state = CardState::lost;
    return totals;
}

DeviceLoop::DeviceLoop(EngineState& state, std::unique_ptr<Driver> driver, OnFault on_fault)
    : state_{state},
      driver_{std::move(driver)},
      on_fault_{on_fault},
      scheduler_{state.device, *driver_, state.queue, state.statistics, state.now} {}

Clock::duration DeviceLoop::step() {
    log_status();
    scheduler_.free_streams_set_aside();
    if (!fault_ && state_.queue.is_hung()) note_fault(state_.queue.hang_error());
    if (!fault_ && state_.now() >= paused_until_) {
        try {
            translating_errors([this] { mine(); });
        } catch (const Error& fault) {
            note_fault(fault);
        } catch (const std::exception& fault) {
            note_fault(Error{Status::device_failed, fault.what()});
        }
    }
    publish_state();

    // Every fault costs the context and all work in flight, since neither can be trusted after one.
    if (fault_) {
        if (!drop_context()) return state_.queue.is_hung() ? 100ms : 1ms;
        recover(*std::exchange(fault_, std::nullopt));
        state_.queue.expect_device_by(std::max(paused_until_, state_.now()) + longest_other_call);
        return {};
    }

    const Clock::time_point now = state_.now();
    const bool busy = !scheduler_.idle();
    state_.queue.expect_device_by(busy ? scheduler_.deadline() : now + longest_other_call);
    if (state_.too_hot && !scheduler_.is_running()) return 50ms;
    if (busy || duty_cycle_.is_resting()) return scheduler_.poll_interval();
    return now < paused_until_ ? std::min<Clock::duration>(paused_until_ - now, idle_sleep) : idle_sleep;
}

void DeviceLoop::mine() {
    if (plan_) state_.queue.expect_device_by(scheduler_.deadline());
    if (state_.too_hot) return cool_down();
    cool_at_ = state_.now();
    if (duty_cycle_.is_resting()) return scheduler_.hold();
    if (plan_) scheduler_.advance();

    const std::optional<Algorithm> due = state_.queue.due_algorithm();
    if (!due && !plan_) return;
    if (!plan_) algorithm_ = *due;
    const Algorithm algorithm = due.value_or(algorithm_);
    const SharedPlan plan = plan_for(algorithm);
    if (!plan) return;
    if (plan == plan_ && scheduler_.is_proven()) {
        recovery().note_success(*plan);
        if (recovery().steps_up_from(*plan)) state_.plans.replace(algorithm, plan, nullptr);
    }
    if (plan != plan_ && !waits_for_kernels(algorithm, *plan)) {
        if (!scheduler_.idle()) return;  // The batches under way finish by the old plan.
        change_over(algorithm, plan);
    }
    scheduler_.feed();
}

void DeviceLoop::cool_down() {
    scheduler_.hold();
    if (state_.now() - cool_at_ < longest_cooling || !state_.queue.has_ranges()) return;
    const Error error{Status::device_failed, fmt::format("{} has not cooled down in {} s; check its fans, or raise "
                                                         "resume_celsius in the config",
                                                         label(state_.device), longest_cooling.count())};
    state_.queue.fail(state_.queue.due_algorithm().value_or(algorithm_), error, WorkQueue::Patience::bounded);
}

/// If there can be none, the algorithm's workers are told why, and any others go on. But an edit of the config may turn
/// the card on again, so patient workers wait for that, while the card's memory is freed.
SharedPlan DeviceLoop::plan_for(const Algorithm& algorithm) {
    try {
        SharedPlan plan = state_.plans.get(algorithm);
        turned_off_ = false;
        return plan;
    } catch (const Error& error) {
        turned_off_ = state_.plans.preferred(algorithm) != nullptr;
        state_.queue.fail(algorithm, error, turned_off_ ? WorkQueue::Patience::bounded : WorkQueue::Patience::endless);
        if (turned_off_ && plan_ && algorithm == algorithm_ && drop_context()) plan_.reset();
        if (state_.queue.due_algorithm().value_or(algorithm) != algorithm) state_.queue.wake_device();
        return nullptr;
    }
}

/// While a tuner's candidate is being compiled, the old plan mines on.
bool DeviceLoop::waits_for_kernels(const Algorithm& algorithm, const Plan& plan) {
    return plan.trial != 0 && plan_ && algorithm == algorithm_ &&
           !driver_->build_ahead(algorithm, plan.streams.front().settings);
}

void DeviceLoop::change_over(const Algorithm& algorithm, const SharedPlan& plan) {
    state_.queue.expect_device_by(state_.now() + longest_build);
    algorithm_ = algorithm;
    plan_ = plan;

    Plan tested = *plan;
    for (StreamPlan& stream : tested.streams) {
        stream.settings = driver_->without_failing_features(algorithm, stream.settings);
    }
    if (tested.streams != plan->streams) {
        plan_ = std::make_shared<const Plan>(std::move(tested));
        state_.plans.replace(algorithm, plan, plan_);
    }
    if (recovery().doubts_kernels() && !plan_->is_lowered) scheduler_.distrust();
    scheduler_.change_plan(algorithm, *plan_);
    state_.statistics.update([&](Statistics& totals) {
        totals.algorithm = algorithm;
        totals.plan = plan_;
        ++totals.interruptions;
    });
}

Recovery& DeviceLoop::recovery() {
    // A card on which a launch still hangs is not asked, since that would hang too.
    const auto measure_memory = [this](std::uint64_t wanted) {
        state_.queue.expect_device_by(state_.now() + longest_memory_measurement);
        return scheduler_.free_streams_set_aside() ? driver_->measure_free_memory(wanted) : 0;
    };
    const auto found = recoveries_.find(algorithm_.name);
    if (found != recoveries_.end()) return found->second;
    return recoveries_.try_emplace(algorithm_.name, state_.device, algorithm_, measure_memory, state_.now)
        .first->second;
}

void DeviceLoop::note_fault(const Error& fault) {
    fault_ = fault;
    const bool on_trial = plan_ && plan_->trial != 0;
    if (!on_trial && trouble_ != CardState::lost) trouble_ = CardState::recovering;
    const bool blames_card = !on_trial || plan_->tries_usual_settings;
    if (on_trial && blames_card) log_retry(state_.device, fault);
    state_.statistics.update([&, status = fault.status()](Statistics& totals) {
        batches_at_fault_ = totals.batches;
        ++totals.interruptions;
        if (on_trial) totals.trial_fault = {plan_->trial, fault};
        if (!blames_card) return;
        totals.algorithm = algorithm_;
        if (status == Status::wrong_result || status == Status::device_failed) ++totals.errors;
        if (status == Status::wrong_result) ++totals.wrong_results;
    });
}

/// Call until it is true: ends the work and frees the context, but for any streams that hang.
bool DeviceLoop::drop_context() {
    scheduler_.stop();
    const bool stopped = scheduler_.has_stopped() || (state_.queue.is_hung() && scheduler_.set_streams_aside());
    // Dropping the kernels may have to wait for a build.
    state_.queue.expect_device_by(stopped ? state_.now() + longest_build : scheduler_.deadline());
    if (!stopped) return false;
    scheduler_.reset();
    driver_->reset();
    state_.queue.end_hang();
    return true;
}

bool DeviceLoop::shut_down() {
    // After a hang nobody waits for this any more, so there is no need to put the streams aside.
    scheduler_.stop();
    state_.queue.expect_device_by(scheduler_.deadline());
    if (!scheduler_.has_stopped() || !drop_context()) return false;
    const bool all_freed = scheduler_.free_streams_set_aside();
    if (!all_freed) state_.queue.set_down(true);
    return all_freed;
}

void DeviceLoop::recover(const Error& fault) {
    const SharedPlan failed = std::exchange(plan_, nullptr);
    if (on_fault_ == OnFault::stop) return state_.queue.fail(algorithm_, fault);
    if (!failed) {
        paused_until_ = state_.now() + idle_sleep;
        return state_.queue.fail(algorithm_, fault, WorkQueue::Patience::bounded);
    }
    if (failed->trial != 0) return state_.plans.replace(algorithm_, failed, nullptr);

    try {
        Plan next = *failed;
        const auto [pause, loss] = recovery().respond(fault, next);
        if (next.streams != failed->streams) {
            state_.plans.replace(algorithm_, failed, std::make_shared<const Plan>(std::move(next)));
        }
        if (loss) {
            trouble_ = CardState::lost;
            state_.queue.fail(algorithm_, *loss, WorkQueue::Patience::bounded);
        }
        // If nobody is left waiting, the next caller gets a try at once.
        if (!loss || state_.queue.has_ranges()) paused_until_ = state_.now() + pause;
    } catch (const Error& given_up) {
        // A later attempt starts afresh.
        trouble_ = CardState::lost;
        recoveries_.erase(algorithm_.name);
        state_.plans.replace(algorithm_, failed, nullptr);
        state_.queue.fail(algorithm_, given_up);
    }
}

CardState DeviceLoop::find_state(const Statistics& totals) const {
    if (turned_off_) return CardState::idle;
    if (trouble_) return *trouble_;
    if (state_.too_hot) return CardState::cooling;
    if (state_.now() - busy_at_ >= idle_sleep) return CardState::idle;
    if (totals.batches == 0) return CardState::starting;
    return plan_ && plan_->trial != 0 ? CardState::tuning : CardState::mining;
}

void DeviceLoop::publish_state() {
    const Clock::time_point now = state_.now();
    if (plan_) {
        const std::uint32_t launch_ms = plan_->streams.front().settings.launch_ms;
        duty_cycle_.update(now, scheduler_.is_running(), plan_->limits.load_percent, launch_ms);
    } else {
        duty_cycle_ = {};
    }
    const bool resting = state_.too_hot || duty_cycle_.is_resting();
    const bool starved = was_idle_ && now - busy_at_ >= longest_gap;
    was_idle_ = scheduler_.idle();
    if (!was_idle_ || resting) busy_at_ = now;

    state_.statistics.update([&](Statistics& totals) {
        if (totals.batches > batches_at_fault_) trouble_.reset();
        if (resting || starved) ++totals.interruptions;
        totals.state = find_state(totals);
    });
    state_.queue.set_down(turned_off_ || trouble_ || state_.too_hot);
}

void DeviceLoop::log_status() {
    const Clock::time_point now = state_.now();
    if (now - logged_at_ < status_period) return;
    const Statistics totals = state_.statistics.get();
    if (!algorithm_.name.empty()) {
        log::info("{}: {}, {} at {:.1f} H/s; {} wrong hashes in {} checks, {} driver errors", label(state_.device),
                  name(totals.state), algorithm_.name,
                  static_cast<double>(totals.hashes - logged_hashes_) / seconds_between(logged_at_, now),
                  totals.wrong_results, totals.checks, totals.driver_errors());
    }
    logged_at_ = now;
    logged_hashes_ = totals.hashes;
}

}  // namespace cnocl
