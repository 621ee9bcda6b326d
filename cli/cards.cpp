#include "cli/cards.hpp"

#include "support/error.hpp"

namespace cnocl::cli {

std::vector<Card> cards_for(const DeviceChoice& choice, const Algorithm& algorithm) {
    std::vector<Card> cards = choose_cards(choice);
    const Planner first = cards.front().planner;
    std::erase_if(cards, [&](const Card& card) { return card.planner(algorithm).streams.empty(); });
    if (cards.empty()) throw Error{Status::bad_input, first(algorithm).summary};
    return cards;
}

}  // namespace cnocl::cli
