#include <algorithm>
#include <chrono>
#include <thread>

#include "tests/faults/layer/state.hpp"

namespace cnocl::fault_layer {
namespace {

using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::duration<double, std::milli>;

constexpr Clock::time_point never = Clock::time_point::max();

struct PlayedLaunch {
    cl_command_queue queue = nullptr;
    cl_event event = nullptr;
    Clock::duration length{};
    Clock::time_point start = never;     ///< Known once it is flushed.
    Clock::time_point reported = never;  ///< When its event completes.
};

/// Guarded by State::mutex.
struct Timeline {
    std::vector<PlayedLaunch> launches;
    std::map<cl_command_queue, Clock::time_point> free_at;
    Clock::time_point last_look;
};

Timeline& timeline() {
    static auto* const only = new Timeline;
    return *only;
}

/// A host whose sleeps end on a timer's ticks makes its next look at one.
Clock::time_point after_sleep(Clock::time_point now, double tick_ms) {
    const bool has_slept = now - timeline().last_look > std::chrono::microseconds{200};
    if (tick_ms == 0 || !has_slept) return now;
    const auto tick = std::chrono::duration_cast<Clock::duration>(Milliseconds{tick_ms});
    return Clock::time_point{(now.time_since_epoch() / tick + 1) * tick};
}

}  // namespace

void timeline_launch(cl_command_queue queue, cl_event event, cl_uint steps) {
    const std::scoped_lock lock{state().mutex};
    const Milliseconds length{state().script.timing.step_ms * steps};
    if (length.count() == 0) return;
    timeline().launches.push_back({queue, event, std::chrono::duration_cast<Clock::duration>(length)});
}

void timeline_flush(cl_command_queue queue) {
    const std::scoped_lock lock{state().mutex};
    const Timing& timing = state().script.timing;
    Clock::time_point& free_at = timeline().free_at[timing.queues_take_turns ? nullptr : queue];
    std::vector<PlayedLaunch*> flushed;
    for (PlayedLaunch& launch : timeline().launches) {
        if (launch.queue != queue || launch.start != never) continue;
        launch.start = std::max(free_at, Clock::now());
        launch.reported = free_at = launch.start + launch.length;
        flushed.push_back(&launch);
    }
    if (!timing.events_per_flush) return;
    for (PlayedLaunch* const launch : flushed) launch->reported = free_at;
    if (flushed.size() > 1) ++state().counts["shared flushes"];
}

bool timeline_has_ended(cl_event event, bool profiled) {
    std::unique_lock lock{state().mutex};
    const Timing timing = state().script.timing;
    const std::vector<PlayedLaunch>& launches = timeline().launches;
    const auto found =
        std::find_if(launches.rbegin(), launches.rend(), [&](const auto& one) { return one.event == event; });
    if (timing.step_ms == 0 || found == launches.rend()) return true;

    const Clock::time_point reported = found->reported;
    Clock::time_point look = after_sleep(Clock::now(), timing.tick_ms);
    if (timing.profiling_blocks && profiled && reported != never) {
        look = std::max(look, reported);
        ++state().counts["blocked looks"];
    }
    lock.unlock();
    std::this_thread::sleep_until(look);
    lock.lock();
    timeline().last_look = Clock::now();
    return timeline().last_look >= reported;
}

long timeline_busy_us() {
    const Clock::time_point now = Clock::now();
    Clock::duration busy{};
    for (const PlayedLaunch& launch : timeline().launches) {
        if (launch.start < now) busy += std::min(launch.length, now - launch.start);
    }
    return std::chrono::duration_cast<std::chrono::microseconds>(busy).count();
}

void timeline_clear() {
    timeline() = {};
}

}  // namespace cnocl::fault_layer
