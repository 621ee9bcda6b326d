#include "backend/engine/sensor_watch.hpp"

#include <map>

#include "support/per_process.hpp"
#include "support/periodic.hpp"

namespace cnocl {
namespace {

using namespace std::chrono_literals;

/// A broken sensor stays at 0 or below. A Radeon that has dropped off the bus reports 511 C, and would never cool.
bool is_believable(double celsius) {
    return celsius > 0 && celsius <= 200;
}

struct SensorWatch {
    explicit SensorWatch(const std::string& pci)
        : thread{500ms, [pci, recent = readings, sensors = Sensors{}, step = 0U]() mutable {
                     // A driver that is late brings its sensors late too, so they are looked for every 2 s. A
                     // power sensor is not replaced without need, since it may hold the reading before.
                     if (!sensors.celsius[core] && step++ % 4 == 0) {
                         if (Sensors found = find_sensors(pci); found.celsius[core] || !sensors.watts) sensors = found;
                     }
                     recent->add(readings_of(sensors), Clock::now());
                 }} {}

    std::shared_ptr<RecentReadings> readings = std::make_shared<RecentReadings>();
    Periodic thread;
};

struct SensorWatches {
    std::mutex mutex;
    std::map<std::string, std::weak_ptr<SensorWatch>> by_card;
};

}  // namespace

void RecentReadings::add(Readings readings, Clock::time_point now) {
    const std::scoped_lock lock{mutex_};
    for (const Spot spot : {core, hot_spot, memory_chips}) {
        if (readings.celsius[spot] && !is_believable(*readings.celsius[spot])) {
            readings.celsius[spot].reset();
            if (spot == core && !readings_.celsius[core]) readings.has_thermometer = false;
        }
        if (readings.celsius[spot]) read_at_[spot] = now;
        if (!readings.celsius[spot]) readings.celsius[spot] = readings_.celsius[spot];
        if (!readings.critical_celsius[spot]) readings.critical_celsius[spot] = readings_.critical_celsius[spot];
    }
    readings_ = readings;
}

Readings RecentReadings::get(Clock::time_point now) const {
    const std::scoped_lock lock{mutex_};
    Readings readings = readings_;
    for (const Spot spot : {core, hot_spot, memory_chips}) {
        if (now - read_at_[spot] >= lifetime) readings.celsius[spot].reset();
    }
    return readings;
}

std::shared_ptr<const RecentReadings> watch_sensors(const opencl::Description& device) {
    auto& watches = per_process<SensorWatches>([](const SensorWatches*) { return new SensorWatches; });
    std::unique_lock lock{watches.mutex};
    std::shared_ptr<SensorWatch> watch = watches.by_card[device.pci].lock();
    if (!watch) watches.by_card[device.pci] = watch = std::make_shared<SensorWatch>(device.pci);
    lock.unlock();
    watch->thread.run_now(2s);
    return {watch, watch->readings.get()};
}

}  // namespace cnocl
