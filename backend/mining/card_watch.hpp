#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "backend/engine/device_loop.hpp"
#include "backend/gpus/sensors.hpp"
#include "backend/mining/heat_guard.hpp"
#include "backend/mining/live_settings.hpp"
#include "backend/mining/status_file.hpp"

namespace cnocl {

/// Looks after one card from outside its engine, which never waits for it: its settings, its heat and its status.
class CardWatch {
public:
    CardWatch(std::shared_ptr<EngineState> engine, std::shared_ptr<LiveSettings> settings);

    /// To be called about once a second, from one thread.
    [[nodiscard]] CardStatus look();

private:
    void guard_heat(const Statistics& totals, std::optional<double> celsius);
    [[nodiscard]] std::optional<double> recent_rate(const Statistics& totals);

    struct Progress {
        Clock::time_point time;
        double hashes = 0;
    };

    std::shared_ptr<EngineState> engine_;
    std::shared_ptr<LiveSettings> settings_;
    std::optional<Sensors> sensors_;  ///< Found at the first look, since that can take NVML a while.
    HeatGuard heat_guard_;
    bool told_of_no_sensor_ = false;
    std::deque<Progress> progress_;
};

}  // namespace cnocl
