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

/// How the fake device behaves, and what it has seen. It hashes with the reference, and a batch takes a second.
struct FakeDevice {
    struct Start {
        Clock::time_point at;
        std::uint32_t hashes = 0;
        Settings settings;
    };

    std::function<bool(const Job&, const Settings&)> is_wrong = [](const Job&, const Settings&) { return false; };
    std::function<void(Settings&)> drop_failing_features = [](Settings&) {};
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

    [[nodiscard]] WorkQueue::WorkerId add_worker(const Job& job);

    /// Lets the device's thread take one step, and moves the clock on by as long as it would sleep.
    void step();

    /// As WorkQueue::wait, taking steps meanwhile. Returns what has come back.
    WorkQueue::Delivery wait(WorkQueue::WorkerId worker);

    /// Hashes a range, and returns the winners in rising order.
    std::vector<Winner> scan(WorkQueue::WorkerId worker, Range range, std::uint64_t target = UINT64_MAX);

    FakeClock clock;
    FakeDevice device;
    EngineState state;
    DeviceLoop loop;
};

}  // namespace cnocl::test
