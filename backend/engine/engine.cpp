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
void device_thread(const std::shared_ptr<EngineState>& state, std::unique_ptr<DeviceLoop> loop,
                   const std::stop_token& closing, std::promise<void> ended) noexcept {
    while (!closing.stop_requested())
        state->wakeup.wait_for(attempt_step([&] { return loop->step(); }, Clock::duration{1s}));
    for (Clock::duration pause = 1ms; !attempt_step([&] { return loop->shut_down(); }, false); pause += pause / 16) {
        os::sleep_for(pause = std::min<Clock::duration>(pause, 1s));
    }
    loop.reset();
    ended.set_value();
}

}  // namespace

Engine::Engine(const Card& card, OnFault on_fault)
    : Engine{card.device, std::make_shared<PlanTable>(label(card.device.description), card.planner), on_fault} {}

Engine::Engine(const opencl::Device& device, std::shared_ptr<PlanTable> plans, OnFault on_fault) {
    translating_errors([&] {
        state_ = std::make_shared<EngineState>(device.description, std::move(plans), watch_sensors(device.description),
                                               Clock::now);
        auto loop = std::make_unique<DeviceLoop>(*state_, make_opencl_driver(device), on_fault);
        std::promise<void> ended;
        ended_ = ended.get_future();
        thread_ = std::thread{device_thread, state_, std::move(loop), closing_.get_token(), std::move(ended)};
    });
}

// The thread is left behind if it is stuck in the driver, or slow to end while the card is down.
Engine::~Engine() {
    closing_.request_stop();
    state_->wakeup.notify();
    const Clock::time_point limit = Clock::now() + 2s;
    while (ended_.wait_for(Watchdog::period) != std::future_status::ready) {
        state_->watchdog.check();
        const CardState state = state_->card.state();
        if (state != CardState::hung && !(is_down(state) && Clock::now() >= limit)) continue;
        thread_.detach();
        return;
    }
    thread_.join();
}

}  // namespace cnocl
