#pragma once

#include <memory>
#include <optional>
#include <string>

#include "backend/engine/sensor_watch.hpp"
#include "backend/plan/plan.hpp"
#include "support/error.hpp"

namespace cnocl {

/// Decides from a card's temperatures when it pauses and when it goes on, and logs both. The hot spot and the
/// memory pause at the driver's critical marks, and go on 10 degrees below them. The core has the config's limits, or
/// else the lower of the default and the driver's mark.
/// Everything that loads a card asks a guard before it launches more. For use by one thread.
class HeatGuard {
public:
    /// Once a card has been too hot for this long, callers that cannot wait for ever get not_cooled().
    static constexpr std::chrono::seconds longest_cooling{60};

    explicit HeatGuard(const opencl::Description& device) : HeatGuard{device, watch_sensors(device)} {}
    HeatGuard(opencl::Description device, std::shared_ptr<const RecentReadings> readings);

    /// A sentence on what is too hot, if anything is. `is_loaded` says that the card has work, and so cannot be
    /// asleep. A card that was too hot when its sensor fell silent works only in short turns.
    [[nodiscard]] std::optional<std::string> find_heat(const RunLimits& limits, Clock::time_point now, bool is_loaded);

    /// Sleeps while the card is too hot. Throws not_cooled().
    void wait_until_cool(const RunLimits& limits);

    [[nodiscard]] Error not_cooled() const;

private:
    struct SpotState {
        std::optional<std::string> heat;  ///< From when it was too hot until it has cooled.
        Clock::time_point paused_at;
        std::optional<double> last_celsius;
        bool has_warned_of_silence = false;
    };

    void watch(Spot spot, const Readings& readings, const RunLimits& limits, Clock::time_point now);
    void mention_missing_sensor(const RunLimits& limits);

    opencl::Description device_;
    std::shared_ptr<const RecentReadings> readings_;
    std::array<SpotState, 3> spots_;
    Clock::time_point loaded_since_;
    std::optional<Clock::time_point> hot_since_;
};

}  // namespace cnocl
