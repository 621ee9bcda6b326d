#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <string>

#include "backend/core/job.hpp"
#include "cli/json_list.hpp"

namespace cnocl::cli {

/// Shares one range among the cards of a scan, a little at a time, so that each does as much as its speed allows.
/// Prints each winner as soon as all lower nonces are finished, so they come in rising order. Thread-safe.
class WinnerPrinter {
public:
    WinnerPrinter(Range range, bool json) : total_{range.count}, left_{range}, json_{json} {}

    /// The card's next range. All but `ranges_left` of its earlier ones are finished.
    [[nodiscard]] Range take(std::uint32_t card, std::size_t ranges_left, std::uint64_t most);

    void add(const Winner& winner);

    /// The card has ended, and will add no more.
    void leave(std::uint32_t card);

    /// Hands out nothing further.
    void stop();

    /// The nonces that were never handed out.
    [[nodiscard]] Range left();

    [[nodiscard]] std::string status();

    /// For when all cards have left.
    [[nodiscard]] const JsonList& json_list() const { return list_; }

private:
    void print_finished();

    std::mutex mutex_;
    std::uint64_t total_;
    Range left_;
    bool json_;
    bool stopped_ = false;
    std::map<std::uint32_t, std::deque<std::uint32_t>> unfinished_;  ///< By card, the first nonce of each range.
    std::set<Winner> waiting_;
    JsonList list_{"winners"};
};

}  // namespace cnocl::cli
