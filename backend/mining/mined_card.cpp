#include "backend/mining/mined_card.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "autotune/search/mining_tuner.hpp"
#include "backend/engine/stream/errors.hpp"
#include "backend/mining/monitor.hpp"
#include "support/log.hpp"

namespace cnocl {
namespace {

struct CardInUse {
    std::weak_ptr<MinedCard> card;
    std::optional<std::filesystem::path> config;
};

struct CardsInUse {
    std::mutex mutex;
    std::map<cl_device_id, CardInUse> by_device;
};

}  // namespace

MinedCard::MinedCard(const std::shared_ptr<LiveSettings>& settings)
    : engine_{settings->card()}, watch_{std::make_shared<CardWatch>(engine_.state(), settings)} {
    Monitor::get().add(watch_);
    try {
        tuner_ = std::thread{&MinedCard::tune, this};
    } catch (...) {
        Monitor::get().remove(watch_);
        throw;
    }
}

MinedCard::~MinedCard() {
    closing_ = true;
    wakeup_.notify();
    tuner_.join();
    Monitor::get().remove(watch_);
}

void MinedCard::allow(Autotune autotune) {
    autotune_ = std::max(autotune_.load(), autotune);
}

void MinedCard::tune() noexcept {
    const auto is_wanted = [this](const Plan& plan) {
        if (autotune_ == Autotune::gpus) return plan.tuning.tunes_under_xmrig(engine_.state()->device);
        return plan.tuning.while_mining.value_or(autotune_ == Autotune::any && plan.tuning.is_needed);
    };
    const auto sleep = [this](Clock::duration time) {
        if (!closing_) wakeup_.wait_for(time);
        if (closing_) throw Error{Status::cancelled, "the card is being closed"};
    };
    try {
        autotune::MiningTuner tuner{*engine_.state(), is_wanted, sleep};
        while (!closing_) {
            tuner.tune_if_due();
            if (!closing_) wakeup_.wait_for(std::chrono::seconds{1});
        }
    } catch (const std::exception& error) {
        log::write(log::Level::error, error.what());
    }
}

std::shared_ptr<Engine> shared_engine(const std::shared_ptr<LiveSettings>& settings, Autotune autotune) {
    static CardsInUse& cards = *new CardsInUse;  // Never destroyed: a host's threads may outlast main().
    const Card card = settings->card();
    const std::scoped_lock lock{cards.mutex};
    CardInUse& in_use = cards.by_device[card.device.handle()];
    std::shared_ptr<MinedCard> mined = in_use.card.lock();
    if (!mined) {
        mined = translating_errors([&] { return std::make_shared<MinedCard>(settings); });
        in_use = {mined, card.choice.config};
    } else if (in_use.config != card.choice.config) {
        throw Error{Status::bad_input,
                    fmt::format("{} is in use with another config; name the same one, or close its workers first",
                                label(card.device.description))};
    }
    mined->allow(autotune);
    return {mined, &mined->engine()};
}

}  // namespace cnocl
