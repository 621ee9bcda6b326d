#include "backend/engine/device_loop.hpp"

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

// How long the driver may keep this thread before the device counts as hung. Launches have deadline_ms instead.
constexpr auto longest_build = 5min;
constexpr auto longest_memory_measurement = 60s;
constexpr auto longest_other_call = 30s;

}  // namespace

DeviceLoop::DeviceLoop(EngineState& state, std::unique_ptr<Driver> driver, OnFault on_fault)
    : state_{state},
      driver_{std::move(driver)},
      on_fault_{on_fault},
      scheduler_{state.device, *driver_, state.queue, state.statistics, state.now} {}

Clock::duration DeviceLoop::step() {
    log_status();
    if (!fault_ && state_.now() >= paused_until_) {
        try {
            translating_errors([this] { mine(); });
        } catch (const Error& fault) {
            note_fault(fault);
        } catch (const std::exception& fault) {
            note_fault(Error{Status::device_failed, fault.what()});
        }
    }
    // Every fault costs the context and all work in flight, since neither can be trusted after one.
    if (fault_) {
        if (!shut_down()) return 1ms;
        recover(*std::exchange(fault_, std::nullopt));
        state_.queue.expect_device_by(std::max(paused_until_, state_.now()) + longest_other_call);
        return {};
    }

    const Clock::time_point now = state_.now();
    const bool busy = !scheduler_.idle();
    state_.queue.expect_device_by(busy ? scheduler_.deadline() : now + longest_other_call);
    if (busy) return scheduler_.poll_interval();
    return now < paused_until_ ? std::min<Clock::duration>(paused_until_ - now, idle_sleep) : idle_sleep;
}

void DeviceLoop::mine() {
    if (plan_) {
        state_.queue.expect_device_by(scheduler_.deadline());
        scheduler_.advance();
        const auto recovery = recoveries_.find(algorithm_.name);
        if (recovery != recoveries_.end() && scheduler_.is_verified()) recovery->second.note_success();
    }
    const std::optional<Algorithm> due = state_.queue.due_algorithm();
    if (!due && !plan_) return;
    if (!plan_) algorithm_ = *due;
    const Algorithm algorithm = due.value_or(algorithm_);
    const SharedPlan plan = plan_for(algorithm);
    if (!plan) return;
    if (plan != plan_) {
        if (!scheduler_.idle()) return;  // The batches under way finish by the old plan.
        change_over(algorithm, plan);
    }
    scheduler_.feed();
}

/// If there can be none, the algorithm's workers are told why, and any others go on.
SharedPlan DeviceLoop::plan_for(const Algorithm& algorithm) {
    try {
        return state_.plans.get(algorithm);
    } catch (const Error& error) {
        state_.queue.fail(algorithm, error);
        if (state_.queue.due_algorithm()) state_.queue.wake_device();
        return nullptr;
    }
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
    scheduler_.change_plan(algorithm, *plan_);
}

void DeviceLoop::note_fault(const Error& fault) {
    fault_ = fault;
    state_.statistics.update([status = fault.status()](Statistics& totals) {
        if (status == Status::wrong_result || status == Status::device_failed) ++totals.errors;
        if (status == Status::wrong_result) ++totals.wrong_results;
    });
}

bool DeviceLoop::shut_down() {
    scheduler_.stop();
    const bool stopped = scheduler_.has_stopped();
    // Dropping the kernels may have to wait for a cn/r build.
    state_.queue.expect_device_by(stopped ? state_.now() + longest_build : scheduler_.deadline());
    if (!stopped) return false;
    scheduler_.reset();
    driver_->reset();
    return true;
}

void DeviceLoop::recover(const Error& fault) {
    const SharedPlan failed = std::exchange(plan_, nullptr);
    if (on_fault_ == OnFault::stop || !failed) return state_.queue.fail(algorithm_, fault);

    const auto measure_memory = [this](std::uint64_t wanted) {
        state_.queue.expect_device_by(state_.now() + longest_memory_measurement);
        return driver_->measure_free_memory(wanted);
    };
    Recovery& recovery =
        recoveries_.try_emplace(algorithm_.name, state_.device, algorithm_, measure_memory).first->second;
    try {
        Plan next = *failed;
        const Recovery::Pause pause = recovery.respond(fault, next);
        paused_until_ = state_.now() + pause;
        if (next.streams != failed->streams) {
            state_.plans.replace(algorithm_, failed, std::make_shared<const Plan>(std::move(next)));
        }
    } catch (const Error& given_up) {
        // A later attempt starts afresh.
        recoveries_.erase(algorithm_.name);
        state_.plans.replace(algorithm_, failed, nullptr);
        state_.queue.fail(algorithm_, given_up);
    }
}

void DeviceLoop::log_status() {
    const Clock::time_point now = state_.now();
    if (now - logged_at_ < status_period) return;
    const Statistics totals = state_.statistics.get();
    if (!algorithm_.name.empty()) {
        log::info("{}: {} at {:.1f} H/s, {} errors in {} checks", label(state_.device), algorithm_.name,
                  static_cast<double>(totals.hashes - logged_hashes_) / seconds_between(logged_at_, now), totals.errors,
                  totals.checks);
    }
    logged_at_ = now;
    logged_hashes_ = totals.hashes;
}

}  // namespace cnocl
