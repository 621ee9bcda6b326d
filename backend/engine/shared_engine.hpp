#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "backend/engine/engine.hpp"

namespace cnocl {

/// The one engine that this process runs on the card's device; it and its memory go with its last user. `config` is the
/// file that the card was chosen with. Throws Error (bad_input) if the device is in use with another. Thread-safe.
[[nodiscard]] std::shared_ptr<Engine> shared_engine(const Card& card,
                                                    const std::optional<std::filesystem::path>& config = {});

}  // namespace cnocl
