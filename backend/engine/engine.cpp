#include "backend/engine/engine.hpp"

#include "backend/engine/board.hpp"
#include "backend/engine/dispatcher.hpp"

namespace cnocl {

// The thread owns its share of the board and a copy of the card, so it can be left behind.
Engine::Engine(const Card& card, OnFault on_fault)
    : board_{std::make_shared<Board>(label(card.device.description))}, thread_{[board = board_, card, on_fault] {
          dispatch(*board, card, on_fault);
      }} {}

Engine::~Engine() {
    if (board_->close()) {
        thread_.join();
    } else {
        thread_.detach();
    }
}

Statistics Engine::statistics() const {
    return board_->locked([](const Statistics& statistics) { return statistics; });
}

}  // namespace cnocl
