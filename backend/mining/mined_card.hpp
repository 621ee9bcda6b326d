#pragma once

#include <atomic>
#include <memory>
#include <thread>

#include "backend/engine/engine.hpp"
#include "backend/mining/card_watch.hpp"
#include "support/wakeup.hpp"

namespace cnocl {

/// When a card is tuned while it mines, unless its config says otherwise. Each includes those before it.
enum class Autotune {
    off,
    gpus,  ///< If it is a GPU whose settings are neither tuned nor measured.
    any,   ///< The same for any device.
};

/// A card that is left to mine: its engine, watched by the monitor and tuned where that is wanted.
class MinedCard {
public:
    explicit MinedCard(const std::shared_ptr<LiveSettings>& settings);
    ~MinedCard();
    MinedCard(const MinedCard&) = delete;
    MinedCard& operator=(const MinedCard&) = delete;

    [[nodiscard]] Engine& engine() { return engine_; }
    void allow(Autotune autotune);

private:
    void tune() noexcept;

    Engine engine_;
    std::shared_ptr<CardWatch> watch_;
    std::atomic<Autotune> autotune_ = Autotune::off;
    std::atomic<bool> closing_ = false;
    os::Wakeup wakeup_;
    std::thread tuner_;
};

/// The one engine that this process mines with on the card's device. It and its memory go with its last user.
/// Throws Error (bad_input) if the device is in use with another config. Thread-safe.
[[nodiscard]] std::shared_ptr<Engine> shared_engine(const std::shared_ptr<LiveSettings>& settings, Autotune autotune);

}  // namespace cnocl
