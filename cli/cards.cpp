#include "cli/cards.hpp"

#include <algorithm>

#include "backend/plan/host_batch.hpp"
#include "support/text.hpp"

namespace cnocl::cli {

std::vector<Algorithm> chosen_algorithms(const std::vector<std::string>& names) {
    std::vector<Algorithm> chosen;
    for (const std::string& name : names) {
        for (const Algorithm& each : lower_case(name) == "all" ? algorithms() : std::span{&algorithm_named(name), 1}) {
            if (std::find(chosen.begin(), chosen.end(), each) == chosen.end()) chosen.push_back(each);
        }
    }
    return chosen;
}

std::vector<Card> cards_for(std::vector<Card> cards, const Algorithm& algorithm) {
    const Planner first = cards.front().planner;
    std::erase_if(cards, [&](const Card& card) { return card.planner(algorithm).streams.empty(); });
    if (cards.empty()) throw Error{Status::bad_input, first(algorithm).summary};
    return cards;
}

RunLimits strictest_limits(const Card& card) {
    std::optional<RunLimits> strictest;
    for (const Algorithm& algorithm : algorithms()) {
        const Plan plan = plan_or_nothing(card.planner, algorithm);
        if (!plan.streams.empty() && (!strictest || plan.limits.stop_celsius < strictest->stop_celsius))
            strictest = plan.limits;
    }
    return strictest.value_or(RunLimits{});
}

void throw_if_any(const std::vector<Error>& failures) {
    if (failures.empty()) return;
    std::string lines;
    for (const Error& failure : failures) lines += std::string{failure.what()} + '\n';
    throw Error{failures.front().status(), lines};
}

}  // namespace cnocl::cli
