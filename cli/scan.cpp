#include "cli/scan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <memory>
#include <mutex>
#include <nlohmann/json.hpp>
#include <optional>
#include <tuple>

#include "backend/config/json.hpp"
#include "backend/engine/worker.hpp"
#include "cli/cards.hpp"
#include "support/error.hpp"
#include "support/log.hpp"

namespace cnocl::cli {
namespace {

std::uint64_t target_of(const ScanOptions& options) {
    if (options.difficulty != 0) return target_for(options.difficulty);
    std::string_view text = options.target;
    if (text.starts_with("0x") || text.starts_with("0X")) text.remove_prefix(2);
    std::uint64_t target = 0;
    const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), target, 16);
    if (error != std::errc{} || stop != text.data() + text.size()) {
        throw Error{Status::bad_input, fmt::format("the target {:?} is not a 64-bit number in hex; give up to 16 "
                                                   "digits, the most significant first, or use --difficulty",
                                                   options.target)};
    }
    return target;
}

/// What one card did. Its winners stand even if it failed later.
struct CardScan {
    std::uint64_t hashes = 0;
    std::vector<Winner> winners;
    std::optional<Error> failure;
};

/// One range, which the cards take from a little at a time, so that each does as much as its speed allows.
class SharedRange {
public:
    explicit SharedRange(Range range) : total_{range.count}, left_{range} {}

    [[nodiscard]] Range take(std::uint64_t most) {
        const std::scoped_lock lock{mutex_};
        return left_.take_front(most);
    }

    [[nodiscard]] std::string status() {
        const std::scoped_lock lock{mutex_};
        return fmt::format("{} of {} nonces begun", total_ - left_.count, total_);
    }

private:
    std::mutex mutex_;
    std::uint64_t total_;
    Range left_;
};

CardScan scan_on(const Card& card, const Job& job, std::uint64_t target, Recheck recheck, SharedRange& range) {
    Worker worker{std::make_shared<Engine>(card), recheck};
    worker.set_job(job);
    CardScan scan;
    try {
        worker.scan([&](std::uint64_t most) { return range.take(most); }, target,
                    [&](const Winner& winner) { scan.winners.push_back(winner); });
    } catch (const Error& error) {
        scan.failure = error;
        std::ignore = range.take(UINT64_MAX);  // The other cards stop too.
    }
    scan.hashes = worker.finished();
    return scan;
}

}  // namespace

void run_scan(const ScanOptions& options) {
    const Job job = options.job.job();
    const std::uint64_t target = target_of(options);
    check_scannable(job);
    check_range(options.range);
    const Recheck recheck = options.unchecked ? Recheck::off : Recheck::on;

    SharedRange range{options.range};
    const std::vector<Card> cards = cards_for(options.choice, job.algorithm);
    auto scans = on_each_card(
        cards, [&](const Card& card) { return scan_on(card, job, target, recheck, range); },
        [&] { return range.status(); });

    Json result{{"winners", Json::array()}};
    std::vector<Winner> winners;
    std::vector<Error> failures;
    for (std::size_t i = 0; i < cards.size(); ++i) {
        const opencl::Description& device = cards[i].device.description;
        const CardScan scan = scans[i].get();
        winners.insert(winners.end(), scan.winners.begin(), scan.winners.end());
        if (scan.failure) failures.push_back(*scan.failure);
        result["devices"].push_back({{"index", device.index}, {"hashes", scan.hashes}});
        log::info("{}: {} nonces, {} winners", label(device), scan.hashes, scan.winners.size());
    }
    if (winners.empty()) throw_if_any(failures);

    std::ranges::sort(winners);
    for (const auto& [nonce, hash] : winners) {
        if (options.json) {
            result["winners"].push_back({{"nonce", nonce}, {"hash", to_hex(hash)}});
        } else {
            fmt::print("{} {}\n", nonce, to_hex(hash));
        }
    }
    if (options.json) fmt::print("{}", json_text(result));
    throw_if_any(failures);
}

}  // namespace cnocl::cli
