#include "backend/mining/open_card.hpp"

#include <fmt/core.h>

#include <map>

#include "backend/mining/settings_watch.hpp"
#include "backend/mining/status_board.hpp"
#include "support/per_process.hpp"
#include "support/periodic.hpp"

namespace cnocl {
namespace {

struct CardInUse {
    CardInUse(const opencl::Device& device, const DeviceChoice& choice, SettingsWatch watch)
        : config{choice.config},
          card{std::make_shared<MinedCard>(device, !choice.devices.empty())},
          edits{std::chrono::seconds{1}, [card = card, watch]() mutable {
                    const auto [config_changed, tuned_changed] = watch.refresh();
                    if (card->should_plan_again() || config_changed || tuned_changed) card->follow(watch.settings());
                }} {
        card->follow(watch.settings());
    }

    std::optional<std::filesystem::path> config;
    std::shared_ptr<MinedCard> card;
    Periodic edits;
    StatusBoard::Entry status{[card = card] {
        const std::optional<CardStatus> now = card->status();
        return now ? std::vector{*now} : std::vector<CardStatus>{};
    }};
    std::shared_ptr<Engine> engine;
};

struct CardsInUse {
    std::mutex mutex;
    std::map<cl_device_id, std::weak_ptr<CardInUse>> by_device;
};

OpenCard open_one(const opencl::Device& device, const DeviceChoice& choice, const SettingsWatch& watch,
                  Autotune autotune) {
    auto& cards = per_process<CardsInUse>([](const CardsInUse*) { return new CardsInUse; });
    const std::scoped_lock lock{cards.mutex};
    std::shared_ptr<CardInUse> in_use = cards.by_device[device.handle()].lock();
    if (!in_use) cards.by_device[device.handle()] = in_use = std::make_shared<CardInUse>(device, choice, watch);
    if (in_use->config != choice.config) {
        throw Error{Status::bad_input,
                    fmt::format("{} is in use with another config; name the same one, or close its workers first",
                                label(device.description))};
    }
    in_use->engine = in_use->card->engine(autotune);
    return {device, {in_use, in_use->engine.get()}};
}

}  // namespace

std::vector<OpenCard> open_cards(const DeviceChoice& choice, Autotune autotune, std::size_t most) {
    const SettingsWatch watch{choice.config};
    if (watch.fault()) throw Error{*watch.fault()};
    std::vector<OpenCard> cards;
    for (const Card& card : choose_cards(choice, watch.settings())) {
        if (cards.size() < most) cards.push_back(open_one(card.device, choice, watch, autotune));
    }
    return cards;
}

}  // namespace cnocl
