#pragma once

#include "backend/engine/engine.hpp"
#include "backend/engine/work_queue.hpp"

namespace cnocl {

/// The device's thread: serves the queue until it is closed. Only this thread and its builds call the driver.
void dispatch(WorkQueue& queue, const Card& card, OnFault on_fault) noexcept;

}  // namespace cnocl
