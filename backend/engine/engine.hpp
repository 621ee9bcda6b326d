#pragma once

#include <memory>
#include <thread>

#include "backend/engine/device_loop.hpp"
#include "backend/plan/device_selection.hpp"

namespace cnocl {

/// Runs one device: its streams, its memory and the one thread that feeds them. Workers share it. Thread-safe.
/// It touches the device only once there is work, and its destructor returns even if the driver hangs.
class Engine {
public:
    explicit Engine(const Card& card, OnFault on_fault = OnFault::recover);
    ~Engine();
    Engine(const Engine&) = delete;
    Engine& operator=(const Engine&) = delete;

    /// The plan in use: the card's own, or the last one set, with any changes that recovery has had to make.
    /// Throws Error if the device cannot run the algorithm, or the config turns it off.
    [[nodiscard]] SharedPlan plan(const Algorithm& algorithm) const { return state_->plans.get(algorithm); }

    /// May be called at any time. Batches under way finish by the old plan and no nonce is lost. The kernels and the
    /// memory that still fit are kept.
    void set_plan(const Algorithm& algorithm, Plan plan);

    [[nodiscard]] Statistics statistics() const { return state_->snapshot(); }

    /// For those who watch over the engine, and must not keep it alive.
    [[nodiscard]] const std::shared_ptr<EngineState>& state() const { return state_; }

private:
    std::shared_ptr<EngineState> state_;
    std::thread thread_;
};

}  // namespace cnocl
