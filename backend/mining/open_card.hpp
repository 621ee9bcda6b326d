#pragma once

#include <memory>

#include "backend/mining/mined_card.hpp"

namespace cnocl {

struct OpenCard {
    opencl::Device device;
    std::shared_ptr<Engine> engine;
};

/// The first cards of the choice, each with the one engine that this process has for it. While anyone holds that, the
/// card follows its settings and shows in the status. Throws as choose_cards() does, and Error (bad_input) if a device
/// is in use with another config. Thread-safe.
[[nodiscard]] std::vector<OpenCard> open_cards(const DeviceChoice& choice, Autotune autotune,
                                               std::size_t most = SIZE_MAX);

}  // namespace cnocl
