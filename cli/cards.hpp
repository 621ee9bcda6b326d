#pragma once

#include <chrono>
#include <future>
#include <string>
#include <vector>

#include "backend/plan/device_selection.hpp"
#include "support/status_line.hpp"

namespace cnocl::cli {

/// The chosen cards that the config leaves on for this algorithm. Throws Error if there is none.
[[nodiscard]] std::vector<Card> cards_for(const DeviceChoice& choice, const Algorithm& algorithm);

/// Runs `work(card)` for all cards at once and returns the results in their order, showing `status()` meanwhile.
template <typename Work, typename Status>
auto on_each_card(const std::vector<Card>& cards, const Work& work, const Status& status) {
    using Value = decltype(work(cards.front()));
    std::vector<std::future<Value>> running;
    running.reserve(cards.size());
    for (const Card& card : cards) running.push_back(std::async(std::launch::async, [&] { return work(card); }));

    StatusLine line;
    std::vector<Value> results;
    for (std::future<Value>& one : running) {
        while (one.wait_for(std::chrono::milliseconds{500}) != std::future_status::ready) line.show(status());
        results.push_back(one.get());
    }
    return results;
}

}  // namespace cnocl::cli
