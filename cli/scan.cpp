#include "cli/scan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <memory>
#include <nlohmann/json.hpp>

#include "backend/config/json.hpp"
#include "backend/engine/worker.hpp"
#include "backend/plan/host_batch.hpp"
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

struct Share {
    std::uint64_t hashes = 0;
    std::vector<Winner> winners;
};

/// One range, which the cards take from a batch at a time, so that each does as much as its speed allows.
class Scan {
public:
    explicit Scan(const ScanOptions& options)
        : job_{options.job.job()}, range_{options.range}, target_{target_of(options)}, unchecked_{options.unchecked} {
        check_scannable(job_);
        check_range(range_);
    }

    [[nodiscard]] const Algorithm& algorithm() const { return job_.algorithm; }

    [[nodiscard]] std::string status() const {
        return fmt::format("{} of {} nonces begun", std::min(taken_.load(), range_.count), range_.count);
    }

    Share work(const Card& card) {
        try {
            return take_batches(card);
        } catch (...) {
            taken_ = range_.count;  // The other cards stop too.
            throw;
        }
    }

private:
    Share take_batches(const Card& card) {
        Worker worker{std::make_shared<Engine>(card)};
        worker.set_job(job_);
        Share share;
        const auto collect = [&] {
            const std::vector<Winner> winners = unchecked_ ? worker.take_winners() : worker.take_confirmed_winners();
            share.winners.insert(share.winners.end(), winners.begin(), winners.end());
        };
        const std::uint64_t size = recommended_batch(card.planner, algorithm()).value().nonces();
        for (std::uint64_t at = taken_.fetch_add(size); at < range_.count; at = taken_.fetch_add(size)) {
            worker.submit({range_.first + static_cast<std::uint32_t>(at), std::min(size, range_.count - at)}, target_);
            collect();
        }
        worker.drain();
        collect();
        share.hashes = worker.finished();
        return share;
    }

    Job job_;
    Range range_;
    std::uint64_t target_;
    bool unchecked_;
    std::atomic<std::uint64_t> taken_ = 0;
};

}  // namespace

void run_scan(const ScanOptions& options) {
    Scan scan{options};
    const std::vector<Card> cards = cards_for(options.choice, scan.algorithm());
    const std::vector<Share> shares = on_each_card(
        cards, [&](const Card& card) { return scan.work(card); }, [&] { return scan.status(); });

    Json result{{"winners", Json::array()}};
    std::vector<Winner> winners;
    for (std::size_t i = 0; i < cards.size(); ++i) {
        const opencl::Description& device = cards[i].device.description;
        winners.insert(winners.end(), shares[i].winners.begin(), shares[i].winners.end());
        result["devices"].push_back({{"index", device.index}, {"hashes", shares[i].hashes}});
        log::info("{}: {} nonces, {} winners", label(device), shares[i].hashes, shares[i].winners.size());
    }
    std::ranges::sort(winners);
    for (const auto& [nonce, hash] : winners) {
        if (options.json) {
            result["winners"].push_back({{"nonce", nonce}, {"hash", to_hex(hash)}});
        } else {
            fmt::print("{} {}\n", nonce, to_hex(hash));
        }
    }
    if (options.json) fmt::print("{}", json_text(result));
}

}  // namespace cnocl::cli
