#include "backend/mining/mined_card.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <thread>
#include <utility>

#include "autotune/search/mining_tuner.hpp"
#include "backend/engine/stream/errors.hpp"
#include "support/log.hpp"
#include "support/wakeup.hpp"

namespace cnocl {

namespace {

/// True also if the plan is to leave the card off.
bool can_plan(const Planner& planner, const Algorithm& algorithm) {
    try {
        std::ignore = planner(algorithm);
        return true;
    } catch (const Error&) {
        return false;
    }
}

}  // namespace

/// An engine with the thread that tunes it.
struct MinedCard::Running {
    Running(const opencl::Device& device, std::shared_ptr<PlanTable> plans) : engine{device, std::move(plans)} {}
    ~Running() {
        closing = true;
        wakeup.notify();
        tuner.join();
    }
    Running(const Running&) = delete;
    Running& operator=(const Running&) = delete;

    void tune() noexcept {
        const auto sleep = [this](Clock::duration time) {
            if (!closing) wakeup.wait_for(time);
            if (closing) throw Error{Status::cancelled, "the card is being closed"};
        };
        try {
            autotune::MiningTuner mining_tuner{*engine.state(), sleep};
            while (!closing) {
                const bool is_gpu = engine.state()->device.device_type == "GPU";
                mining_tuner.tune_if_due(autotune == Autotune::any || (autotune == Autotune::gpus && is_gpu));
                if (!closing) wakeup.wait_for(std::chrono::seconds{1});
            }
        } catch (const std::exception& error) {
            log::write(log::Level::error, error.what());
        }
    }

    Engine engine;
    std::atomic<Autotune> autotune = Autotune::off;
    std::atomic<bool> closing = false;
    os::Wakeup wakeup;
    std::thread tuner{&Running::tune, this};
};

MinedCard::MinedCard(opencl::Device device, bool chosen_by_name)
    : device_{std::move(device)},
      chosen_by_name_{chosen_by_name},
      plans_{std::make_shared<PlanTable>(label(device_.description), Planner{})},
      planned_for_{device_.description} {}

std::shared_ptr<Engine> MinedCard::engine(Autotune autotune) {
    const std::scoped_lock lock{mutex_};
    std::shared_ptr<Running> running = running_.lock();
    if (!running) {
        running_ = running = translating_errors([&] { return std::make_shared<Running>(device_, plans_); });
        engine_ = running->engine.state();
    }
    running->autotune = std::max(running->autotune.load(), autotune);
    return {running, &running->engine};
}

Planner MinedCard::planner_for(const SavedSettings& settings) const {
    if (chosen_by_name_ || !leaves_alone(settings.config, planned_for_)) return make_planner(planned_for_, settings);
    const Plan off{.summary = fmt::format("{} is turned off, since {} does not list it", label(planned_for_),
                                          settings.config.file)};
    return [off](const Algorithm& /*algorithm*/) { return Plan{off}; };
}

void MinedCard::follow(const SavedSettings& settings) {
    const std::scoped_lock lock{mutex_};
    const auto limits = [&](const Algorithm& algorithm) {
        const std::vector<ConfigEntry> entries = entries_for(settings.config, planned_for_, algorithm);
        RunLimits wanted = run_limits(entries.empty() ? ConfigEntry{} : entries.front());
        wanted.exit_when_lost = settings.config.exit_on_lost_device;
        return wanted;
    };
    std::string problem;
    for (const Error& misfit : plans_->set_planner(planner_for(settings), limits)) {
        if (misfit.status() == Status::bad_input) problem = misfit.what();
    }
    if (std::exchange(config_problem_, problem) == problem || problem.empty()) return;
    log::write_lines(log::Level::error, problem);
    log::warning("{} obeys the new limits, but keeps its other settings for that algorithm until the config is mended",
                 label(planned_for_));
}

void MinedCard::hold_back(const Error& error) {
    plans_->set_planner([error](const Algorithm& /*algorithm*/) -> Plan { throw error; });
}

void MinedCard::describe_anew(const opencl::Description& device) {
    const std::scoped_lock lock{mutex_};
    planned_for_ = device;
}

bool MinedCard::should_plan_again() {
    const std::scoped_lock lock{mutex_};
    const Statistics totals = engine_ ? engine_->statistics.get() : Statistics{};
    const std::uint64_t available = totals.available_bytes;
    const std::uint64_t margin = planned_for_.free_mem / 16;
    const bool has_more = available > planned_for_.free_mem + margin;
    const bool has_less = available < planned_for_.free_mem - margin && totals.memory_bytes == 0;
    if (planned_for_.free_mem == 0 || available == 0 || !(has_more || has_less)) return false;
    planned_for_.free_mem = available;
    return true;
}

std::optional<CardStatus> MinedCard::status() {
    const std::scoped_lock lock{mutex_};
    if (running_.expired() || engine_->queue.released_at()) return std::nullopt;
    const Statistics totals = engine_->statistics.get();
    const CardState state = engine_->card.state();
    const Readings readings = engine_->sensors->get(engine_->now());
    if (state != CardState::working) progress_.clear();

    CardStatus status = status_of(description(), status_word(state, totals.on_trial), engine_->card.problem());
    if (status.problem.empty()) status.problem = config_problem_;
    if (state == CardState::off && !can_plan(planner(), totals.algorithm)) status.state = "unused";
    status.algo = totals.algorithm.name;
    status.hashes_per_s = state == CardState::working ? recent_rate(totals) : 0;
    status.memory_bytes = totals.memory_bytes;
    status.wrong_hashes = totals.wrong_results;
    status.driver_errors = totals.driver_errors();
    status.celsius = readings.celsius[core];
    status.hotspot_celsius = readings.celsius[hot_spot];
    status.memory_celsius = readings.celsius[memory_chips];
    status.watts = readings.watts;
    if (status.hashes_per_s > 0 && status.watts > 0) status.hashes_per_joule = *status.hashes_per_s / *status.watts;
    status.fan_percent = readings.fan_percent;
    status.fan_rpm = readings.fan_rpm;
    return status;
}

/// The rate from one finished batch to another, over about the last 20 s.
std::optional<double> MinedCard::recent_rate(const Statistics& totals) {
    constexpr std::chrono::seconds window{20};
    if (progress_.empty() || progress_.back().time != totals.last_batch_at) {
        progress_.push_back({totals.last_batch_at, totals.work_done()});
    }
    while (progress_.size() > 2 && progress_.back().time - progress_.front().time > window) progress_.pop_front();
    if (progress_.size() < 2) return std::nullopt;
    const double hashes = std::max(progress_.back().hashes - progress_.front().hashes, 0.0);
    return hashes / seconds_between(progress_.front().time, progress_.back().time);
}

}  // namespace cnocl
