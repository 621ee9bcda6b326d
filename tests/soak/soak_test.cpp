// Mines through XMRig's interface while jobs and algorithms change. For a GPU, give it longer and more to do:
//
//     CNOCL_SOAK_SECONDS=480 CNOCL_SOAK_ALGOS="cn/gpu cn-pico cn/2 cn/r cn-heavy/xhv" build/test_soak

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <future>

#include "backend/core/knob_values.hpp"
#include "support/clock.hpp"
#include "support/os.hpp"
#include "support/wakeup.hpp"
#include "tests/faults/live_things.hpp"
#include "tests/host/host.hpp"
#include "tests/support/device.hpp"
#include "tests/support/winners.hpp"

namespace cnocl::test {
namespace {

constexpr int rounds = 9;
constexpr int warm_up_rounds = 2;
constexpr long most_kibibytes_a_round = 8;
constexpr std::uint32_t winners_per_call = 2;

/// How many of a job's sorted winners are repeated, or are none by the reference.
std::ptrdiff_t count_false(const Job& job, const Nonces& winners, std::uint64_t target) {
    std::ptrdiff_t count = 0;
    for (std::size_t i = 0; i < winners.size(); ++i) {
        if ((i > 0 && winners[i] == winners[i - 1]) || true_winners(job, {winners[i], 1}, target).empty()) ++count;
    }
    return count;
}

class Soak {
public:
    /// A job is replaced with its ranges in flight, or else its winners are waited for and counted.
    void mine(std::string_view algorithm, double until, bool counted) {
        ++jobs_;
        const Job job = seeded_job(algorithm, static_cast<std::uint8_t>(jobs_), 1806260 + jobs_);
        take_job(job);
        const std::uint64_t target = target_for(std::max(batch_ / winners_per_call, 2U));
        std::uint32_t nonce = first_nonce;
        do {
            thread_->hash(nonce, 1, target);
            nonce += batch_;
        } while (seconds_now() < until);

        const Nonces winners = counted ? thread_->flush() : thread_->take();
        if (counted) {
            found_ += winners.size();
            expected_ += std::ldexp(static_cast<double>(target), -64) * (nonce - first_nonce);
        }
        confirmed_ += winners.size();
        verdicts_.push_back(std::async(std::launch::async, count_false, job, winners, target));
    }

    /// Releases the card, and waits for the verdicts on its winners.
    void come_to_rest() {
        thread_.reset();
        batch_ = 0;
        for (std::future<std::ptrdiff_t>& verdict : verdicts_) CHECK(verdict.get() == 0);
        verdicts_.clear();
        const double limit = seconds_now() + 120;
        while (fault_layer_count("contexts") > 0 && seconds_now() < limit) os::sleep_for(std::chrono::milliseconds{10});
        CHECK(fault_layer_count("contexts") == 0);
    }

    void check_count() const {
        fmt::print("{} jobs, {} winners checked; the finished jobs gave {} where the target predicts {:.0f}\n", jobs_,
                   confirmed_, found_, expected_);
        REQUIRE(found_ > 0);
        CHECK(std::abs(static_cast<double>(found_) - expected_) < 4.5 * std::sqrt(expected_));
    }

private:
    static constexpr std::uint32_t first_nonce = 0x10000000;  // Clear of those that flush() uses.

    /// Like XMRig, it keeps its thread for as long as the recommended size stays the same.
    void take_job(const Job& job) {
        void* const probe = plugin_.alloc(device_, 0, 0);
        REQUIRE(plugin_.device_info(probe, -1, -1, job.algorithm.id, -1));
        const std::int32_t blocks = plugin_.device_int(probe, 5);
        const std::int32_t threads = plugin_.device_int(probe, 6);
        plugin_.release(probe);
        if (const auto batch = static_cast<std::uint32_t>(blocks * threads); batch != batch_) {
            batch_ = batch;
            thread_.emplace(plugin_, job, blocks, threads, device_);
        } else {
            thread_->set_job(job);
        }
    }

    const Plugin plugin_;
    const std::uint32_t device_ = test_device().description.index;
    std::optional<MiningThread> thread_;
    std::uint32_t batch_ = 0;
    std::uint32_t jobs_ = 0;
    std::size_t confirmed_ = 0;
    std::size_t found_ = 0;
    double expected_ = 0;
    std::vector<std::future<std::ptrdiff_t>> verdicts_;
};

TEST_CASE("every winner is true, their count fits the target, and nothing grows") {
    set_variable("OPENCL_LAYERS", CNOCL_FAULT_LAYER);
    const double seconds = std::stod(os::environment("CNOCL_SOAK_SECONDS").value_or("30"));
    const std::string names = os::environment("CNOCL_SOAK_ALGOS").value_or("cn/upx2 cn-pico");
    const std::vector<std::string_view> algorithms = split_words(names);
    const double job_seconds = seconds / static_cast<double>(2 * algorithms.size() * rounds);

    Soak soak;
    std::map<std::string, long> warm;
    std::vector<long> growth;
    long heap = 0;
    double until = seconds_now();
    for (int round = 1; round <= rounds; ++round) {
        for (const std::string_view algorithm : algorithms) {
            for (const bool counted : {false, true}) soak.mine(algorithm, until += job_seconds, counted);
        }
        soak.come_to_rest();
        const long before = std::exchange(heap, heap_kibibytes());
        fmt::print("after round {}: {} threads, {} KiB of heap\n", round, live_things().at("threads"), heap);
        if (round <= warm_up_rounds) warm = live_things();
        if (round > warm_up_rounds) growth.push_back(heap - before);
    }
    soak.check_count();
    REQUIRE_MESSAGE(fault_layer_count("clCreateContext") > 0, "this OpenCL loader ignores layers");
    check_no_growth(warm, 0);
    // A leak shows in every round. A driver's late compile, or a new arena of the allocator, shows in only a few.
    std::ranges::sort(growth);
    CHECK(growth.at(growth.size() / 2) <= most_kibibytes_a_round);
}

}  // namespace
}  // namespace cnocl::test
