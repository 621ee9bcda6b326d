#include "backend/mining/monitor.hpp"

#include <algorithm>
#include <thread>
#include <utility>

#include "support/log.hpp"

namespace cnocl {
namespace {

/// How often the cards are read, and how often the status file is written while no card changes its state.
constexpr std::chrono::seconds look_period{1};
constexpr std::chrono::seconds write_period{5};

}  // namespace

Monitor& Monitor::get() {
    static auto* const monitor = new Monitor;
    return *monitor;
}

void Monitor::add(std::shared_ptr<CardWatch> card) {
    const std::scoped_lock lock{mutex_};
    if (!started_) std::thread{&Monitor::run, this}.detach();
    started_ = true;
    cards_.push_back(std::move(card));
    changed_.notify_all();
}

void Monitor::remove(const std::shared_ptr<CardWatch>& card) {
    std::unique_lock lock{mutex_};
    std::erase(cards_, card);
    changed_.notify_all();
    changed_.wait_for(lock, look_period, [&] { return !in_round_ && std::ranges::count(reported_, card) == 0; });
}

void Monitor::run() {
    const auto one_has_gone = [this] {
        return std::ranges::any_of(reported_, [&](const auto& card) { return std::ranges::count(cards_, card) == 0; });
    };
    std::unique_lock lock{mutex_};
    while (true) {
        changed_.wait(lock, [&] { return !cards_.empty() || !reported_.empty(); });
        changed_.wait_for(lock, look_period, one_has_gone);
        in_round_ = true;
        try {
            const std::vector<std::shared_ptr<CardWatch>> cards = reported_ = cards_;
            lock.unlock();
            report(cards);
        } catch (const std::exception& error) {
            if (!std::exchange(told_of_failure_, true)) log::write(log::Level::warning, error.what());
        }
        if (!lock) lock.lock();
        in_round_ = false;
        changed_.notify_all();
    }
}

void Monitor::report(const std::vector<std::shared_ptr<CardWatch>>& cards) {
    std::vector<CardStatus> statuses;
    std::vector<CardState> states;
    for (const std::shared_ptr<CardWatch>& card : cards) states.push_back(statuses.emplace_back(card->look()).state);
    if (std::exchange(written_states_, states) == states && Clock::now() - written_at_ < write_period) return;
    written_at_ = Clock::now();
    if (cards.empty()) return file_.reset();
    try {
        if (!file_ || !file_->is_in_place()) file_.emplace(status_folder());
        file_->write(statuses);
    } catch (const Error& error) {
        throw Error{error.status(), std::string{error.what()} + "; mining goes on, but cnocl status will not show it"};
    }
}

}  // namespace cnocl
