#pragma once

#include <memory>
#include <mutex>
#include <set>

#include "backend/engine/engine.hpp"

namespace cnocl {

/// Keeps a miner's engines for as long as the process lives. XMRig releases its workers at every change of scratchpad
/// size. The engine then frees the card, but still knows whether it has worked, how long it has been down, and what
/// its hangs have left behind. Thread-safe.
class LastingEngines {
public:
    [[nodiscard]] static LastingEngines& get();

    void keep(const std::shared_ptr<Engine>& engine);

    /// For after the miner has released anything. If it has no worker left, this waits briefly until every card is
    /// free. The miner may be about to exit, so if a driver is still at work, the exit is made safe for it.
    void settle();

private:
    [[nodiscard]] bool are_at_rest();

    std::mutex mutex_;
    std::set<std::shared_ptr<Engine>> engines_;
};

}  // namespace cnocl
