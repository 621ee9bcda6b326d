#include "backend/mining/card_watch.hpp"

#include <utility>

#include "support/log.hpp"
#include "support/os.hpp"

namespace cnocl {

CardWatch::CardWatch(std::shared_ptr<EngineState> engine, std::shared_ptr<LiveSettings> settings)
    : engine_{std::move(engine)}, settings_{std::move(settings)}, heat_guard_{label(engine_->device)} {}

CardStatus CardWatch::look() {
    const opencl::Description& device = engine_->device;
    settings_->refresh(engine_->plans);
    if (!sensors_) sensors_ = find_sensors(device.pci);
    const std::optional<double> celsius = reading_of(sensors_->celsius);
    const Statistics totals = engine_->snapshot();
    guard_heat(totals, celsius);
    return {.pid = os::process_id(),
            .index = device.index,
            .pci = device.pci,
            .name = device.product_name(),
            .algo = std::string{totals.algorithm.name},
            .state = totals.state,
            .hashes_per_s = recent_rate(totals),
            .memory_bytes = totals.memory_bytes,
            .wrong_hashes = totals.wrong_results,
            .driver_errors = totals.driver_errors(),
            .celsius = celsius,
            .watts = reading_of(sensors_->watts),
            .fan_percent = reading_of(sensors_->fan_percent)};
}

void CardWatch::guard_heat(const Statistics& totals, std::optional<double> celsius) {
    const SharedPlan plan = totals.plan ? engine_->plans.preferred(totals.algorithm) : nullptr;
    if (!plan) return;
    if (plan->limits.heat_limit_is_set && !sensors_->celsius && !std::exchange(told_of_no_sensor_, true)) {
        log::warning("{} has no temperature sensor that cnocl can read, so stop_celsius has no effect",
                     label(engine_->device));
    }
    const bool too_hot = heat_guard_.is_too_hot(celsius, plan->limits, engine_->now());
    if (engine_->too_hot.exchange(too_hot) != too_hot) engine_->queue.wake_device();
}

/// From one finished batch to another, over about the last 20 s.
std::optional<double> CardWatch::recent_rate(const Statistics& totals) {
    constexpr std::chrono::seconds window{20};
    if (totals.state != CardState::mining && totals.state != CardState::tuning) {
        progress_.clear();
        return 0;
    }
    if (progress_.empty() || progress_.back().time != totals.last_batch_at) {
        progress_.push_back({totals.last_batch_at, totals.work_done()});
    }
    while (progress_.size() > 2 && progress_.back().time - progress_.front().time > window) progress_.pop_front();
    if (progress_.size() < 2) return std::nullopt;
    const double hashes = std::max(progress_.back().hashes - progress_.front().hashes, 0.0);
    return hashes / seconds_between(progress_.front().time, progress_.back().time);
}

}  // namespace cnocl
