#pragma once

#include <chrono>
#include <functional>
#include <future>
#include <string>
#include <vector>

#include "backend/plan/device_selection.hpp"
#include "support/error.hpp"
#include "support/status_line.hpp"

namespace cnocl::cli {

/// The algorithms of a list in which "all" may stand, each once.
[[nodiscard]] std::vector<Algorithm> chosen_algorithms(const std::vector<std::string>& names);

/// Those of the cards that the config leaves on for this algorithm. Throws Error if there is none.
[[nodiscard]] std::vector<Card> cards_for(std::vector<Card> cards, const Algorithm& algorithm);

/// For work that is no algorithm's: the card's limits with the lowest stop_celsius.
[[nodiscard]] RunLimits strictest_limits(const Card& card);

/// Runs `work(card)` for all cards at once, showing `status()` meanwhile if there is one. Returns when all have ended,
/// with each card's result or exception, in their order.
template <typename Work>
auto on_each_card(const std::vector<Card>& cards, const Work& work, const std::function<std::string()>& status = {}) {
    std::vector<std::future<decltype(work(cards.front()))>> results;
    results.reserve(cards.size());
    for (const Card& card : cards) results.push_back(std::async(std::launch::async, [&] { return work(card); }));

    StatusLine line;
    for (const auto& result : results) {
        while (result.wait_for(std::chrono::milliseconds{500}) != std::future_status::ready) {
            if (status) line.show(status());
        }
    }
    return results;
}

/// For after the sound cards' results are printed: if there are any failures, throws one Error with a line for each.
void throw_if_any(const std::vector<Error>& failures);

}  // namespace cnocl::cli
