#include "cli/cards.hpp"

#include <fmt/core.h>

#include "support/error.hpp"

namespace cnocl::cli {

std::vector<Card> cards_for(const RigChoice& choice, const Algorithm& algorithm) {
    std::vector<Card> cards = choose_cards(choice);
    std::erase_if(cards, [&](const Card& card) { return card.planner(algorithm).streams.empty(); });
    if (cards.empty()) {
        throw Error{Status::bad_input,
                    fmt::format("the config turns every chosen device off for {}; set \"enabled\": true for one",
                                algorithm.name)};
    }
    return cards;
}

}  // namespace cnocl::cli
