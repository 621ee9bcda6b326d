#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "backend/engine/engine.hpp"
#include "backend/mining/status_file.hpp"

namespace cnocl {

/// When a card is tuned while it mines, unless its config says otherwise. Each includes those before it.
enum class Autotune {
    off,
    gpus,  ///< If it is a GPU whose settings are neither tuned nor measured.
    any,   ///< The same for any device.
};

/// A card that is left to mine: its plans, which follow the settings, and while anyone works with it, its engine and
/// its tuner. Thread-safe.
class MinedCard {
public:
    /// A card that was `chosen_by_name` mines even if the config does not list it. It has no plans before follow().
    MinedCard(opencl::Device device, bool chosen_by_name);

    [[nodiscard]] const opencl::Description& description() const { return device_.description; }
    [[nodiscard]] Planner planner() const { return plans_->planner(); }

    /// The card's one engine. It and its memory go with its last user.
    [[nodiscard]] std::shared_ptr<Engine> engine(Autotune autotune);

    /// Plans by these settings from now on. An algorithm in use that they do not fit is logged, and takes only their
    /// limits.
    void follow(const SavedSettings& settings);

    /// Has every plan fail with this error, so that the card rests and nothing touches its driver, until follow().
    void hold_back(const Error& error);

    /// Replaces the description that an earlier run stored with the driver's own. It counts from the next follow().
    void describe_anew(const opencl::Description& device);

    /// Whether the plans should be made again: another program has freed much memory since follow(), or has taken much
    /// while the card held none.
    [[nodiscard]] bool should_plan_again();

    /// Nothing while the card has no engine, or the miner has released it.
    [[nodiscard]] std::optional<CardStatus> status();

private:
    struct Running;

    struct Progress {
        Clock::time_point time;
        double hashes = 0;
    };

    [[nodiscard]] Planner planner_for(const SavedSettings& settings) const;
    [[nodiscard]] std::optional<double> recent_rate(const Statistics& totals);

    const opencl::Device device_;
    const bool chosen_by_name_;
    const std::shared_ptr<PlanTable> plans_;
    std::mutex mutex_;
    std::weak_ptr<Running> running_;
    std::shared_ptr<EngineState> engine_;  ///< Null before the first work.
    opencl::Description planned_for_;
    std::string config_problem_;  ///< Why the latest config does not fit, if it does not.
    std::deque<Progress> progress_;
};

}  // namespace cnocl
