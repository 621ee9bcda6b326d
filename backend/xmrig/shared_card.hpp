#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <utility>

#include "backend/mining/live_settings.hpp"

namespace cnocl::xmrig {

/// A card as all of the host's threads on it see it. Thread-safe.
class SharedCard {
public:
    explicit SharedCard(Card card) : card_{std::move(card)}, settings_{std::make_shared<LiveSettings>(card_)} {}

    /// As it was when the host started.
    [[nodiscard]] const Card& card() const { return card_; }

    [[nodiscard]] const std::shared_ptr<LiveSettings>& settings() const { return settings_; }

    /// A thread that hands over `batch` nonces a call starts or ends.
    void join(std::uint64_t batch);
    void leave(std::uint64_t batch);

    /// Says once what size to set, if the threads' batches together cannot fill the plan's streams.
    /// Throws as the planner does, and Error (bad_input) if the config has turned the algorithm off from the start.
    void advise(const Algorithm& algorithm);

    /// Says once that the card could mine this algorithm, if the host has no thread on it.
    void mention_if_idle(const Algorithm& algorithm);

private:
    Card card_;
    std::shared_ptr<LiveSettings> settings_;
    std::mutex mutex_;
    bool mentioned_ = false;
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
