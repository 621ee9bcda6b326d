#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "backend/mining/mined_card.hpp"
#include "backend/mining/settings_watch.hpp"
#include "backend/mining/status_board.hpp"
#include "backend/xmrig/device_search.hpp"

namespace cnocl::xmrig {

/// The miner's cards. It starts no driver: that is left to a card's engine, once the card has work.
///
/// An XMRig that finds no card at its start offers the pool no algorithm, and so never asks again. So while the config
/// is broken, or the driver of last time's cards is late, the cards are offered all the same, and rest until that has
/// passed. Thread-safe.
class Rig {
public:
    /// This process's, which is made at the first call.
    [[nodiscard]] static Rig& get();

    /// One more than the highest index that is offered. XMRig asks at every job, and repeats nonces if that is slow.
    [[nodiscard]] std::uint32_t device_count() const { return device_count_; }

    /// By the index that `cnocl devices` prints. Null if it is not offered.
    [[nodiscard]] std::shared_ptr<MinedCard> card(std::uint32_t index);

    /// Why no card can mine at present; empty if one can.
    [[nodiscard]] std::string problem();

private:
    struct Slot {
        std::shared_ptr<MinedCard> card;
        std::string absence;      ///< Why it cannot be opened, if it cannot.
        bool is_wanted = false;   ///< By the config as it is now.
        bool is_offered = false;  ///< It stays so, since XMRig asks for the cards only once.
        bool is_logged_idle = false;
        Clock::time_point used_at = Clock::now();
    };

    explicit Rig(const Rig* inherited);

    void refresh();

    // These need the lock.
    void take_devices();
    void choose();
    void list_absent(const std::vector<opencl::Description>& devices);
    void plan();
    [[nodiscard]] std::optional<CardStatus> status_without_work(Slot& slot, const Algorithm* mined);

    [[nodiscard]] std::vector<CardStatus> statuses();

    const bool had_driver_;  ///< The miner had started one itself, before this was made.
    DeviceSearch search_;    ///< This and the watch may wait for a disk or a driver, and so are used without the lock.
    SettingsWatch watch_{std::nullopt};
    std::atomic<std::uint32_t> device_count_ = 0;

    std::mutex mutex_;
    std::map<std::uint32_t, Slot> slots_;
    std::vector<CardStatus> absent_;  ///< The cards that the config names or that were there last time, and are not.
    std::string problem_;
    std::string config_fault_;

    std::optional<Periodic> thread_;
    std::optional<StatusBoard::Entry> status_;
};

}  // namespace cnocl::xmrig
