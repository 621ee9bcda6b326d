#pragma once

#include <memory>

#include "backend/mining/mined_card.hpp"

namespace cnocl {

struct OpenCard {
    opencl::Device device;
    std::shared_ptr<Engine> engine;
};

/// The first card of the choice, with the one engine that this process has for it. While anyone holds that, the card
/// follows its settings and shows in the status. Throws as choose_cards() does, and Error (bad_input) if the device is
/// in use with another config. Thread-safe.
[[nodiscard]] OpenCard open_card(const DeviceChoice& choice, Autotune autotune);

}  // namespace cnocl
