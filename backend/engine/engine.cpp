#include "backend/engine/engine.hpp"

#include "backend/engine/device_loop.hpp"
#include "backend/engine/work_queue.hpp"

namespace cnocl {

// The thread owns its share of the queue and a copy of the card, so it can be left behind.
Engine::Engine(const Card& card, OnFault on_fault)
    : work_queue_{std::make_shared<WorkQueue>(label(card.device.description))},
      thread_{[queue = work_queue_, card, on_fault] { dispatch(*queue, card, on_fault); }} {}

Engine::~Engine() {
    if (work_queue_->close()) {
        thread_.join();
    } else {
        thread_.detach();
    }
}

Statistics Engine::statistics() const {
    return work_queue_->locked([](const Statistics& statistics) { return statistics; });
}

}  // namespace cnocl
