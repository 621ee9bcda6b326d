#include "backend/engine/engine.hpp"

#include <fmt/core.h>

#include <chrono>
#include <map>
#include <mutex>
#include <tuple>
#include <utility>

#include "backend/engine/stream/opencl_driver.hpp"
#include "support/log.hpp"
#include "support/wakeup.hpp"

namespace cnocl {
namespace {

/// It has its own share of the state and its own copy of the device, so that it can be left behind in a hung driver.
void device_thread(const std::shared_ptr<EngineState>& state, const opencl::Device& device, OnFault on_fault) noexcept {
    try {
        auto loop = std::make_unique<DeviceLoop>(*state, make_opencl_driver(device), on_fault);
        while (state->queue.sleep(loop->step())) continue;
        while (loop && !loop->shut_down()) {
            os::sleep_for(std::chrono::milliseconds{1});
            if (state->queue.is_hung())
                std::ignore = loop.release();  // Freeing what a hung launch uses would hang too.
        }
    } catch (const std::exception& error) {
        log::write(log::Level::error, error.what());
    }
    state->queue.device_ended();
}

struct EngineInUse {
    std::weak_ptr<Engine> engine;
    std::optional<std::filesystem::path> config;
};

struct EnginesInUse {
    std::mutex mutex;
    std::map<cl_device_id, EngineInUse> by_device;
};

}  // namespace

Engine::Engine(const Card& card, OnFault on_fault)
    : state_{std::make_shared<EngineState>(card.device.description, card.planner, Clock::now)},
      thread_{device_thread, state_, card.device, on_fault} {}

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

Statistics Engine::statistics() const {
    Statistics totals = state_->statistics.get();
    if (state_->queue.is_hung()) ++totals.errors;
    return totals;
}

std::shared_ptr<Engine> shared_engine(const Card& card, const std::optional<std::filesystem::path>& config) {
    static EnginesInUse& engines = *new EnginesInUse;  // Never destroyed: a host's threads may outlast main().
    const std::scoped_lock lock{engines.mutex};
    EngineInUse& in_use = engines.by_device[card.device.handle()];
    std::shared_ptr<Engine> engine = in_use.engine.lock();
    if (!engine) {
        engine = std::make_shared<Engine>(card);
        in_use = {engine, config};
    } else if (in_use.config != config) {
        throw Error{Status::bad_input,
                    fmt::format("{} is in use with another config; name the same one, or close its workers first",
                                label(card.device.description))};
    }
    return engine;
}

}  // namespace cnocl
