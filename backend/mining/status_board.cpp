#include "backend/mining/status_board.hpp"

#include <fmt/core.h>

#include <utility>

#include "support/per_process.hpp"

namespace cnocl {

StatusBoard::Entry::Entry(Source source)
    : board_{per_process<StatusBoard>([](const StatusBoard*) { return new StatusBoard; })} {
    const std::scoped_lock lock{board_.mutex_};
    place_ = board_.sources_.insert(board_.sources_.end(), std::move(source));
}

StatusBoard::Entry::~Entry() {
    {
        const std::scoped_lock lock{board_.mutex_};
        board_.sources_.erase(place_);
    }
    board_.thread_.run_now(std::chrono::seconds{1});
}

void StatusBoard::write() {
    constexpr std::chrono::seconds period_without_news{5};
    std::unique_lock lock{mutex_};
    const std::list<Source> sources = sources_;
    lock.unlock();

    std::vector<CardStatus> cards;
    std::vector<std::string> states;
    for (const Source& source : sources) {
        for (const CardStatus& card : source()) states.push_back(cards.emplace_back(card).state + card.problem);
    }
    if (states == written_states_ && Clock::now() - written_at_ < period_without_news) return;
    try {
        if (!cards.empty() && (!file_ || !file_->is_in_place())) file_.emplace(status_folder());
        cards.empty() ? file_.reset() : file_->write(cards);
    } catch (const Error& error) {
        throw Error{error.status(), fmt::format("cannot write to {}; mining goes on, but cnocl status will not show it",
                                                status_folder().string())};
    }
    written_states_ = states;
    written_at_ = Clock::now();
}

}  // namespace cnocl
