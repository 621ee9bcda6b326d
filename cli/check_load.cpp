#include <fmt/core.h>

#include <future>
#include <map>
#include <random>

#include "backend/measure/benchmark.hpp"
#include "backend/reference/hash.hpp"
#include "cli/check.hpp"
#include "support/clock.hpp"
#include "support/error.hpp"
#include "support/log.hpp"

namespace cnocl::cli {
namespace {

using namespace std::chrono_literals;

/// The reference is too slow for more than a sample. So the same nonces come round again and again, and every hash
/// must also equal the one that its nonce gave the first time.
class Comparer {
public:
    explicit Comparer(const Job& job) : job_{job} {}

    void add(const std::vector<Winner>& results) {
        for (const Winner& result : results) {
            const auto [first, is_new] = seen_.emplace(result.nonce, result.hash);
            if (!is_new) compare(result, first->second, "as before");
        }
        hashes_ += results.size();
        if (results.empty() || (sample_.valid() && sample_.wait_for(0s) != std::future_status::ready)) return;
        finish_sample();
        sample_ = std::async(std::launch::async, [this, result = results[random_() % results.size()]] {
            compare(result, reference::hash(job_.with_nonce(result.nonce)), "as the reference says");
        });
    }

    void finish_sample() {
        if (!sample_.valid()) return;
        sample_.get();
        ++samples_;
    }

    [[nodiscard]] std::uint64_t hashes() const { return hashes_; }

    [[nodiscard]] std::string summary() const {
        return fmt::format("{} hashes; {} compared with an earlier pass and {} with the reference", hashes_,
                           hashes_ - seen_.size(), samples_);
    }

private:
    static void compare(const Winner& result, const Hash& expected, const char* source) {
        if (result.hash == expected) return;
        throw Error{Status::wrong_result, fmt::format("nonce {}: expected {} {}, got {}", result.nonce,
                                                      to_hex(expected), source, to_hex(result.hash))};
    }

    const Job& job_;
    std::map<std::uint32_t, Hash> seen_;
    std::uint64_t hashes_ = 0;
    std::uint64_t samples_ = 0;
    std::minstd_rand random_;
    std::future<void> sample_;
};

}  // namespace

void check_under_load(const Card& card, const Algorithm& algorithm, std::chrono::duration<double> time, CheckRow& row) {
    const Job job = sample_job(algorithm);
    Comparer comparer{job};
    Clock::time_point logged_at = Clock::now();
    std::uint64_t logged_hashes = 0;
    const auto compare = [&](const std::vector<Winner>& hashes) {
        comparer.add(hashes);
        if (Clock::now() - logged_at < 10s) return;
        const double rate =
            static_cast<double>(comparer.hashes() - logged_hashes) / seconds_between(logged_at, Clock::now());
        logged_at = Clock::now();
        logged_hashes = comparer.hashes();
        log::info("{}: {} at {:.1f} H/s; {}", label(card.device.description), algorithm.name, rate, comparer.summary());
    };
    const BenchmarkResult result = benchmark(card, algorithm, {.seconds = time.count(), .on_hashes = compare});
    comparer.finish_sample();
    row.detail = fmt::format("{:.1f} H/s; {}", result.hashes_per_s, comparer.summary());
    if (result.heat_pauses == 0) return;
    row = {row.name, CheckResult::warn, row.detail + "; " + heat_note(result),
           "heat: improve the card's cooling, or lower its clocks", true};
}

}  // namespace cnocl::cli
