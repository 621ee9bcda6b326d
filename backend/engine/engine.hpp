#pragma once

#include <filesystem>
#include <memory>
#include <optional>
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

    [[nodiscard]] Statistics statistics() const;

private:
    friend class Worker;
    std::shared_ptr<EngineState> state_;
    std::thread thread_;
};

/// The one engine that this process runs on the card's device; it and its memory go with its last user. `config` is the
/// file that the card was chosen with. Throws Error (bad_input) if the device is in use with another. Thread-safe.
[[nodiscard]] std::shared_ptr<Engine> shared_engine(const Card& card,
                                                    const std::optional<std::filesystem::path>& config = {});

}  // namespace cnocl
