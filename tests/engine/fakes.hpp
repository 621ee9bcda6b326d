#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "backend/engine/device_loop.hpp"
#include "tests/support/winners.hpp"

/// A clock and a device for tests of the engine that need neither OpenCL nor real time.
namespace cnocl::test {

using namespace std::chrono_literals;

class FakeClock {
public:
    [[nodiscard]] Clock::time_point now() const { return Clock::time_point{elapsed_.load()}; }
    [[nodiscard]] TimeSource source() const {
        return [this] { return now(); };
    }
    void advance(Clock::duration time) { elapsed_ = elapsed_.load() + time; }

private:
    std::atomic<Clock::duration> elapsed_{1h};
};

/// A job whose hashes take the reference only microseconds.
[[nodiscard]] Job tiny_job(std::uint8_t seed, std::string_view algorithm = "cn/0");

/// A card on which one buffer holds 64 scratchpads of a tiny job.
[[nodiscard]] opencl::Description small_card();

[[nodiscard]] Plan plan_of(const std::vector<Settings>& streams);

/// How the fake device behaves, and what it has seen. It hashes with the reference, and a batch usually takes a second.
struct FakeDevice {
    struct Start {
        Clock::time_point at;
        std::uint32_t hashes = 0;
        Settings settings;
        std::optional<Clock::time_point> main_loop_at;  ///< When it was first allowed to go past its fill.
    };

    std::function<bool(const Job&, const Settings&)> is_wrong = [](const Job&, const Settings&) { return false; };
    std::function<bool(std::uint32_t slot)> spoils = [](std::uint32_t) { return false; };
    std::function<void(Settings&)> drop_failing_features = [](Settings&) {};
    std::function<Clock::duration(const Settings&)> batch_time = [](const Settings&) { return 1s; };
    std::function<bool(const Settings&)> drops_launch = [](const Settings&) {
        return false;
    };                                                      ///< Asked for each batch.
    Clock::duration fold_time{};                            ///< After the batch_time, which is the main loop's.
    Clock::duration build_time{};                           ///< Of each new kernel that is built ahead.
    std::function<bool()> is_stuck = [] { return false; };  ///< A driver call keeps the device's thread.
    std::optional<double> celsius = 50;
    bool lost = false;  ///< Every call fails.
    bool hung = false;  ///< No launch ends.
    bool final_kernels = true;
    std::uint64_t memory_limit = UINT64_MAX;

    std::vector<Start> starts;
    unsigned allocations = 0;
    unsigned resets = 0;
    std::uint64_t memory_held = 0;
    std::uint64_t most_memory_held = 0;
};

/// The whole engine but for its thread, on a fake device and a fake clock.
class FakeEngine {
public:
    explicit FakeEngine(const std::vector<Settings>& streams, opencl::Description description = small_card());

    [[nodiscard]] WorkQueue::WorkerId add_worker(const Job& job,
                                                 WorkQueue::Patience patience = WorkQueue::Patience::bounded);

    /// As an edit of the config would.
    void set_plan(const Plan& plan) const;

    /// The first stream's of the plan that the device has last been set up for.
    [[nodiscard]] Settings in_use() const { return totals().plan->streams.at(0).settings; }
    [[nodiscard]] Statistics totals() const { return state.statistics.get(); }

    /// Lets the device's thread take one step, and moves the clock on by as long as it would sleep.
    void step();

    /// Takes steps until the worker's wait is over. Returns what has come back.
    WorkQueue::Delivery wait(WorkQueue::WorkerId worker);

    /// Hashes a range, and returns the winners in rising order.
    std::vector<Winner> scan(WorkQueue::WorkerId worker, Range range, std::uint64_t target = UINT64_MAX);

    FakeClock clock;
    FakeDevice device;
    std::shared_ptr<RecentReadings> readings = std::make_shared<RecentReadings>();
    EngineState state;
    DeviceLoop loop;
};

/// Feeds a fake engine as XMRig does: one range for each call, without end.
class FakeHost {
public:
    FakeHost(FakeEngine& engine, const Job& job, std::uint32_t range_size);

    /// Makes calls until one has to wait, and lets the engine take a step.
    void step();
    void mine_for(Clock::duration time);

    /// Returns how long it took.
    Clock::duration mine_until(const std::function<bool()>& done);

    void set_job(const Job& job);

    /// As XMRig does for another scratchpad size: releases its worker, and starts another on this job after a moment.
    /// The ranges in flight are given up, and the nonces go on where they were.
    void restart(const Job& job);

    /// Lets the present call return, and makes no other for this long.
    void pause_for(Clock::duration time);

    /// Waits for what is in flight, and returns all winners in rising order.
    [[nodiscard]] std::vector<Winner> finish();

    std::uint64_t target = UINT64_MAX / 16;
    std::uint32_t next_nonce = 0;
    std::vector<Winner> winners;
    std::vector<Clock::duration> call_times;
    bool gave_up_ranges = false;  ///< After a restart or a long time down, some nonces were never hashed.

private:
    FakeEngine& engine_;
    WorkQueue::WorkerId worker_;
    std::uint32_t range_size_;
    Clock::time_point called_at_;
};

}  // namespace cnocl::test
