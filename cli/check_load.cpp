#include "cli/check_load.hpp"

#include <fmt/core.h>

#include <future>
#include <map>
#include <random>

#include "backend/measure/benchmark.hpp"
#include "backend/reference/hash.hpp"
#include "support/clock.hpp"
#include "support/error.hpp"
#include "support/log.hpp"
#include "support/process.hpp"

namespace cnocl::cli {
namespace {

using namespace std::chrono_literals;

/// The reference is too slow for more than a sample. So the same nonces come round again and again, and every hash
/// must also equal the one that its nonce gave the first time.
class Comparer {
public:
    Comparer(const Job& job, std::optional<std::uint32_t>& wrong_nonce) : job_{job}, wrong_nonce_{wrong_nonce} {}

    void add(const std::vector<Winner>& results) {
        for (const Winner& result : results) {
            const auto [first, is_new] = seen_.emplace(result.nonce, result.hash);
            if (!is_new) compare(result, first->second, "as before");
        }
        hashes_ += results.size();
        if (results.empty() || (sample_.valid() && sample_.wait_for(0s) != std::future_status::ready)) return;
        finish_sample();
        sampled_ = results[random_() % results.size()];
        sample_ = std::async(std::launch::async, reference::hash, job_.with_nonce(sampled_.nonce));
    }

    void finish_sample() {
        if (!sample_.valid()) return;
        compare(sampled_, sample_.get(), "as the reference says");
        ++samples_;
    }

    [[nodiscard]] std::uint64_t hashes() const { return hashes_; }

    [[nodiscard]] std::string summary() const {
        return fmt::format("{} hashes; {} compared with an earlier pass and {} with the reference", hashes_,
                           hashes_ - seen_.size(), samples_);
    }

private:
    void compare(const Winner& result, const Hash& expected, const char* source) {
        if (result.hash == expected) return;
        wrong_nonce_ = result.nonce;
        throw Error{Status::wrong_result, fmt::format("nonce {}: expected {} {}, got {}", result.nonce,
                                                      to_hex(expected), source, to_hex(result.hash))};
    }

    const Job& job_;
    std::optional<std::uint32_t>& wrong_nonce_;
    std::map<std::uint32_t, Hash> seen_;
    std::uint64_t hashes_ = 0;
    std::uint64_t samples_ = 0;
    std::minstd_rand random_;
    Winner sampled_;
    std::future<Hash> sample_;
};

}  // namespace

void check_under_load(const Card& card, const Algorithm& algorithm, double seconds, CheckRow& row,
                      std::optional<std::uint32_t>& wrong_nonce) {
    const Job job = sample_job(algorithm);
    Comparer comparer{job, wrong_nonce};
    Clock::time_point logged_at = Clock::now();
    std::uint64_t logged_hashes = 0;
    const auto compare = [&](const std::vector<Winner>& hashes) {
        comparer.add(hashes);
        if (os::interrupted()) throw Error{Status::cancelled, "interrupted after " + comparer.summary()};
        if (Clock::now() - logged_at < 10s) return;
        const double rate =
            static_cast<double>(comparer.hashes() - logged_hashes) / seconds_between(logged_at, Clock::now());
        logged_at = Clock::now();
        logged_hashes = comparer.hashes();
        log::info("{}: {} at {:.1f} H/s; {}", label(card.device.description), algorithm.name, rate, comparer.summary());
    };
    const BenchmarkResult result = benchmark(card, algorithm, {.seconds = seconds, .on_hashes = compare});
    comparer.finish_sample();
    row.hashes_per_s = result.hashes_per_s;
    row.highest_celsius = result.highest_celsius;
    row.detail = fmt::format("{:.1f} H/s", result.hashes_per_s);
    if (result.watts > 0) {
        row.watts = result.watts;
        row.detail += fmt::format(", {:.0f} W, {:.2f} H/J", result.watts, result.hashes_per_s / result.watts);
    }
    if (result.highest_celsius) row.detail += fmt::format(", at most {:.0f} C", *result.highest_celsius);
    row.detail += "; " + comparer.summary();
    row.was_too_hot = result.heat_pauses > 0;
    if (!row.was_too_hot) return;
    row.result = CheckResult::warn;
    row.detail += "; " + heat_note(result);
    row.points_to = "heat: improve the card's cooling, or lower its clocks";
}

}  // namespace cnocl::cli
