#pragma once

#include "backend/engine/board.hpp"
#include "backend/engine/engine.hpp"

namespace cnocl {

/// The device's thread: serves the board until it is closed. Only this thread and its builds call the driver.
void dispatch(Board& board, const Card& card, OnFault on_fault) noexcept;

}  // namespace cnocl
