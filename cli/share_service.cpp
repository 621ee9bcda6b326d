#include "cli/share_service.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "support/log.hpp"

namespace cnocl::cli {
namespace {

std::vector<EngineState*> engines_of(const std::vector<OpenCard>& cards) {
    std::vector<EngineState*> engines;
    engines.reserve(cards.size());
    for (const OpenCard& card : cards) engines.push_back(card.engine->state().get());
    return engines;
}

std::string doubt_text(const Doubt& doubt) {
    return fmt::format(
        "the hashes given for lines {} to {} may be wrong, since a card that computed them has made an error; hash "
        "those lines again on the CPU or another card",
        doubt.first, doubt.last);
}

}  // namespace

ShareService::ShareService(std::vector<OpenCard> cards, unsigned cpu_threads, OnAnswers on_answers)
    : cards_{std::move(cards)}, on_answers_{std::move(on_answers)}, pool_{engines_of(cards_), cpu_threads} {}

ShareService::~ShareService() {
    {
        const std::scoped_lock lock{mutex_};
        is_closing_ = true;
    }
    pool_.wake();
    thread_.join();
}

void ShareService::wait_until_fewer_than(std::size_t count, std::unique_lock<std::mutex>& lock) {
    answered_.wait(lock, [&] { return unanswered_ < count || thrown_; });
    if (thrown_) std::rethrow_exception(thrown_);
}

void ShareService::post(SharePool::Answer line) {
    std::unique_lock lock{mutex_};
    wait_until_fewer_than(most_waiting, lock);
    ++unanswered_;
    inbox_.push_back(std::move(line));
    if (inbox_.size() == 1) pool_.wake();
}

void ShareService::wait_for_all() {
    std::unique_lock lock{mutex_};
    wait_until_fewer_than(1, lock);
}

void ShareService::finish() {
    std::unique_lock lock{mutex_};
    wait_until_fewer_than(1, lock);
    if (doubt_) throw Error{Status::wrong_result, doubt_text(*doubt_)};
}

void ShareService::serve() noexcept {
    try {
        while (serve_once()) pool_.wait();
    } catch (...) {
        const std::scoped_lock lock{mutex_};
        thrown_ = std::current_exception();
        answered_.notify_all();
    }
}

/// False if the service is closing.
bool ShareService::serve_once() {
    std::unique_lock lock{mutex_};
    if (is_closing_) return false;
    std::vector<SharePool::Answer> lines = std::exchange(inbox_, {});
    lock.unlock();

    for (SharePool::Answer& line : lines) {
        if (!line.error) pool_.add(std::move(line.share));
    }
    SharePool::News news = pool_.poll();
    std::ranges::copy_if(lines, std::back_inserter(news.answers),
                         [](const auto& line) { return line.error.has_value(); });
    for (const Doubt& doubt : news.doubts) log::write(log::Level::error, doubt_text(doubt));
    if (!news.answers.empty()) on_answers_(news.answers);

    lock.lock();
    for (const Doubt& doubt : news.doubts) doubt_ = doubt.joined(doubt_);
    unanswered_ -= news.answers.size();
    answered_.notify_all();
    return true;
}

}  // namespace cnocl::cli
