#include "cli/winner_printer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/output.hpp"

namespace cnocl::cli {

Range WinnerPrinter::take(std::uint32_t card, std::size_t ranges_left, std::uint64_t most) {
    const std::scoped_lock lock{mutex_};
    std::deque<std::uint32_t>& firsts = unfinished_[card];
    while (firsts.size() > ranges_left) firsts.pop_front();
    print_finished();
    const Range range = left_.take_front(stopped_ ? 0 : most);
    if (range.count > 0) firsts.push_back(range.first);
    return range;
}

void WinnerPrinter::add(const Winner& winner) {
    const std::scoped_lock lock{mutex_};
    waiting_.insert(winner);
}

void WinnerPrinter::leave(std::uint32_t card) {
    const std::scoped_lock lock{mutex_};
    unfinished_.erase(card);
    print_finished();
}

void WinnerPrinter::stop() {
    const std::scoped_lock lock{mutex_};
    stopped_ = true;
}

Range WinnerPrinter::left() {
    const std::scoped_lock lock{mutex_};
    return left_;
}

std::string WinnerPrinter::status() {
    return fmt::format("{} of {} nonces begun", total_ - left().count, total_);
}

void WinnerPrinter::print_finished() {
    std::uint64_t lowest_unfinished = UINT64_MAX;
    for (const auto& [card, firsts] : unfinished_) {
        if (!firsts.empty()) lowest_unfinished = std::min<std::uint64_t>(lowest_unfinished, firsts.front());
    }
    std::string text;
    for (; !waiting_.empty() && waiting_.begin()->nonce < lowest_unfinished; waiting_.erase(waiting_.begin())) {
        const auto& [nonce, hash] = *waiting_.begin();
        text += json_ ? list_.item(fmt::format(R"({{"nonce": {}, "hash": "{}"}})", nonce, to_hex(hash)))
                      : fmt::format("{} {}\n", nonce, to_hex(hash));
    }
    if (!text.empty()) print_now(text);
}

}  // namespace cnocl::cli
