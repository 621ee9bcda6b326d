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

    /// Plans by these settings from now on. A config that does not fit the card is logged, and the one before it stays.
    void follow(const SavedSettings& settings);

    /// Has every plan fail with this error, so that the card rests and nothing touches its driver, until follow().
    void hold_back(const Error& error);

    /// Replaces the description that an earlier run stored with the driver's own. It counts from the next follow().
    void describe_anew(const opencl::Description& device);

    /// Whether another program has freed so much memory since follow() that the plans should be made again.
    [[nodiscard]] bool has_more_memory();

    /// Nothing while the card has no engine.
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
    std::shared_ptr<EngineState> engine_;     ///< Of the latest engine, which may have ended.
    std::uint64_t earlier_wrong_hashes_ = 0;  ///< XMRig ends the engine when it changes the algorithm.
    std::uint64_t earlier_driver_errors_ = 0;
    opencl::Description planned_for_;
    Config config_;               ///< The last config that fitted the card.
    std::string config_problem_;  ///< Why the latest config does not fit, if it does not.
    std::deque<Progress> progress_;
};

}  // namespace cnocl
