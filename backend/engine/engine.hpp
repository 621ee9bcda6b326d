#pragma once

#include <future>
#include <memory>
#include <stop_token>
#include <thread>

#include "backend/engine/device_loop.hpp"
#include "backend/plan/device_selection.hpp"

namespace cnocl {

/// Runs one device: its streams, its memory and the one thread that feeds them. Workers share it. Thread-safe.
/// It touches the device only once there is work, and its destructor returns even if the driver hangs.
class Engine {
public:
    explicit Engine(const Card& card, OnFault on_fault = OnFault::recover);

    /// For a card whose plans may be edited while it works.
    Engine(const opencl::Device& device, std::shared_ptr<PlanTable> plans, OnFault on_fault = OnFault::recover);
    ~Engine();
    Engine(const Engine&) = delete;
    Engine& operator=(const Engine&) = delete;

    /// The card's own plan. Throws Error if the device cannot run the algorithm, or the config turns it off.
    [[nodiscard]] SharedPlan plan(const Algorithm& algorithm) const { return state_->plans->get(algorithm); }

    [[nodiscard]] Statistics statistics() const { return state_->statistics.get(); }

    /// For those who watch over the engine, and must not keep it alive.
    [[nodiscard]] const std::shared_ptr<EngineState>& state() const { return state_; }

private:
    std::shared_ptr<EngineState> state_;
    std::stop_source closing_;
    std::future<void> ended_;
    std::thread thread_;
};

}  // namespace cnocl
