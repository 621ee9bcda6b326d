#include "cli/cards.hpp"

#include <cstdio>

namespace cnocl::cli {

std::vector<Card> cards_for(const DeviceChoice& choice, const Algorithm& algorithm) {
    std::vector<Card> cards = choose_cards(choice);
    const Planner first = cards.front().planner;
    std::erase_if(cards, [&](const Card& card) { return card.planner(algorithm).streams.empty(); });
    if (cards.empty()) throw Error{Status::bad_input, first(algorithm).summary};
    return cards;
}

void throw_if_any(const std::vector<Error>& failures) {
    if (failures.empty()) return;
    std::fflush(stdout);
    std::string lines;
    for (const Error& failure : failures) lines += std::string{failure.what()} + '\n';
    throw Error{failures.front().status(), lines};
}

}  // namespace cnocl::cli
