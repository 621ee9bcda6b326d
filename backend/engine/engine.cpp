#include "backend/engine/engine.hpp"

#include <chrono>
#include <utility>

#include "backend/engine/stream/errors.hpp"
#include "backend/engine/stream/opencl_driver.hpp"
#include "support/log.hpp"
#include "support/wakeup.hpp"

namespace cnocl {
namespace {

using namespace std::chrono_literals;

/// The loop answers the device's faults itself. What gets out of it is a host too short of memory even for that, so the
/// step is tried again later.
template <typename Step, typename Result>
Result attempt_step(const Step& step, Result if_it_throws) {
    try {
        return step();
    } catch (const std::exception& error) {
        log::write(log::Level::error, error.what());
        return if_it_throws;
    }
}

/// It has its own share of the state, so that it can be left behind in a hung driver. It then still frees the device's
/// memory if the hang ever ends.
void device_thread(const std::shared_ptr<EngineState>& state, std::unique_ptr<DeviceLoop> loop) noexcept {
    while (state->queue.sleep(attempt_step([&] { return loop->step(); }, Clock::duration{1s}))) continue;
    for (Clock::duration pause = 1ms; !attempt_step([&] { return loop->shut_down(); }, false); pause += pause / 16) {
        os::sleep_for(pause = std::min<Clock::duration>(pause, 1s));
    }
    loop.reset();
    state->queue.device_ended();
}

}  // namespace

Engine::Engine(const Card& card, OnFault on_fault)
    : state_{std::make_shared<EngineState>(card.device.description, card.planner, Clock::now)} {
    auto loop = std::make_unique<DeviceLoop>(*state_, make_opencl_driver(card.device), on_fault);
    thread_ = translating_errors([&] { return std::thread{device_thread, state_, std::move(loop)}; });
}

Engine::~Engine() {
    if (state_->queue.close()) {
        thread_.join();
    } else {
        thread_.detach();
    }
}

void Engine::set_plan(const Algorithm& algorithm, Plan plan) {
    state_->plans.set(algorithm, std::move(plan));
    state_->queue.wake_device();
}

}  // namespace cnocl
