#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <utility>

#include "backend/plan/device_selection.hpp"

namespace cnocl::xmrig {

/// A card as all of the host's threads on it see it. Thread-safe.
class SharedCard {
public:
    explicit SharedCard(Card card) : card_{std::move(card)} {}

    [[nodiscard]] const Card& card() const { return card_; }

    /// A thread that hands over `batch` nonces a call starts or ends.
    void join(std::uint64_t batch);
    void leave(std::uint64_t batch);

    /// Says once what size to set, if the threads' batches together cannot fill the plan's streams.
    void advise(const Algorithm& algorithm, const Plan& plan);

private:
    Card card_;
    std::mutex mutex_;
    std::uint64_t batches_ = 0;
    std::set<std::pair<std::uint32_t, std::uint64_t>> judged_;  ///< Algorithm ids with sums of batches.
};

/// The cards to mine on. They are chosen once, at the first call, because XMRig counts them at every job, and a slow
/// answer makes it repeat nonces. If there are none, the cause is logged.
struct ChosenCards {
    std::map<std::uint32_t, SharedCard> cards;  ///< By the index that `cnocl devices` prints.
    std::string failure;

    [[nodiscard]] static ChosenCards& get();
};

}  // namespace cnocl::xmrig
