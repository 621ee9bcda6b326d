#include "backend/engine/heat_guard.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "support/log.hpp"
#include "support/per_process.hpp"
#include "support/wakeup.hpp"

namespace cnocl {
namespace {

/// A card that sleeps gives no temperature. One that has worked for this long should.
constexpr std::chrono::seconds longest_without_reading{5};

struct Marks {
    double stop = 0;
    double resume = 0;
};

Marks marks_for(Spot spot, const Readings& readings, const RunLimits& limits) {
    constexpr double usual_critical = 105;  // For a driver that names no mark, or one that cannot be meant.
    constexpr double gap = 10;
    const double named = readings.critical_celsius[spot].value_or(0);
    const double critical = named > 60 ? named : usual_critical;
    if (spot != core) return {critical, critical - gap};
    const Marks configured{static_cast<double>(limits.stop_celsius), static_cast<double>(limits.resume_celsius)};
    if (!limits.has_default_stop() || configured.stop <= critical) return configured;
    return {critical, std::min(configured.resume, critical - gap)};
}

}  // namespace

HeatGuard::HeatGuard(opencl::Description device, std::shared_ptr<const RecentReadings> readings)
    : device_{std::move(device)}, readings_{std::move(readings)} {}

std::optional<std::string> HeatGuard::find_heat(const RunLimits& limits, Clock::time_point now, bool is_loaded) {
    const Readings readings = readings_->get(now);
    if (readings.has_thermometer == false) mention_missing_sensor(limits);
    if (!is_loaded) loaded_since_ = now;

    std::optional<std::string> found;
    for (const Spot spot : {memory_chips, hot_spot, core}) {
        watch(spot, readings, limits, now);
        if (spots_[spot].heat) found = spots_[spot].heat;
    }
    if (found) loaded_since_ = now;
    if (!found) hot_since_.reset();
    if (found && !hot_since_) hot_since_ = now;
    return found;
}

void HeatGuard::watch(Spot spot, const Readings& readings, const RunLimits& limits, Clock::time_point now) {
    auto& [heat, paused_at, last_celsius, has_warned_of_silence] = spots_[spot];
    const std::optional<double> celsius = readings.celsius[spot];
    const Marks marks = marks_for(spot, readings, limits);
    const auto subject = [&] {
        return label(device_) + (spot == core ? "" : fmt::format(": its {}", spot_names[spot]));
    };
    if (celsius) last_celsius = celsius;
    const bool is_silent = !celsius && last_celsius && now - loaded_since_ >= longest_without_reading;

    if (heat) {
        if (celsius ? *celsius > marks.resume : now - paused_at < RecentReadings::lifetime) return;
        heat.reset();
        log::info("{} {}, and goes on", subject(),
                  celsius ? fmt::format("is at {:.0f} C", *celsius) : "gives no temperature while it rests");
    } else if (celsius >= marks.stop || (is_silent && last_celsius >= marks.stop)) {
        heat = celsius ? fmt::format("{} is at {:.0f} C, and pauses until it has cooled to {:.0f} C", subject(),
                                     *celsius, marks.resume)
                       : fmt::format("{} has given no temperature since it was too hot, and pauses", subject());
        paused_at = now;
        log::write(log::Level::warning, *heat);
    } else if (is_silent && !std::exchange(has_warned_of_silence, true)) {
        log::warning("{} no longer gives a temperature, so its limit has no effect; check the card's driver",
                     subject());
    }
}

// The warning comes once for each card, however many guards it has.
void HeatGuard::mention_missing_sensor(const RunLimits& limits) {
    struct Told {
        std::mutex mutex;
        std::set<std::uint32_t> indexes;
    };
    if (device_.device_type != "GPU" && limits.has_default_stop()) return;
    auto& told = per_process<Told>([](const Told*) { return new Told; });
    const std::scoped_lock lock{told.mutex};
    if (!told.indexes.insert(device_.index).second) return;
    log::warning("{} has no temperature sensor that cnocl can read, so stop_celsius has no effect", label(device_));
}

void HeatGuard::wait_until_cool(const RunLimits& limits) {
    while (find_heat(limits, Clock::now(), true)) {
        if (Clock::now() - hot_since_.value() >= longest_cooling) throw not_cooled();
        os::sleep_for(std::chrono::milliseconds{50});
    }
}

Error HeatGuard::not_cooled() const {
    return {Status::device_failed, fmt::format("{} has not cooled down in {} s; check its fans, or raise "
                                               "resume_celsius in the config",
                                               label(device_), longest_cooling.count())};
}

}  // namespace cnocl
