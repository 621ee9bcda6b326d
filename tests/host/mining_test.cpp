#include <doctest/doctest.h>

#include <algorithm>
#include <future>
#include <numeric>

#include "tests/host/host.hpp"
#include "tests/support/winners.hpp"

namespace cnocl::test {
namespace {

constexpr std::uint64_t any_hash = UINT64_MAX;
constexpr std::uint64_t one_in_eight = 0x20FFFFFFFFFFFFFF;  // As in MoneroOcean's benchmark.

Nonces run_of(std::uint32_t first, std::size_t count) {
    Nonces nonces(count);
    std::iota(nonces.begin(), nonces.end(), first);
    return nonces;
}

TEST_CASE("with a target that one nonce in eight meets, every winner comes back once") {
    const Plugin plugin;
    const Job job = seeded_job("cn/upx2", 1);
    MiningThread thread{plugin, job, 7, 5};
    thread.hash(0xA5FFFF00, 6, one_in_eight);
    CHECK(thread.flush() == true_nonces(job, {0xA5FFFF00, 210}, one_in_eight));
}

TEST_CASE("a winner comes back within the calls that fill the card, however small the batch") {
    const Plugin plugin;
    for (const std::int32_t batch : {1, 3}) {
        MiningThread thread{plugin, seeded_job("cn/upx2", 2), batch, 1};
        const auto size = static_cast<std::uint32_t>(batch);
        const std::uint32_t delay = thread.calls_in_flight();
        std::size_t returned = 0;
        for (std::uint32_t call = 0; call < delay + 20; ++call) {
            returned += thread.hash(call * size, 1, any_hash);
            if (call >= delay) CHECK(returned >= (call + 1 - delay) * size);
        }
        CHECK(thread.flush() == run_of(0, (delay + 20) * std::size_t{size}));
    }
}

TEST_CASE("winners beyond 16 wait for later calls, up to the last nonce") {
    const Plugin plugin;
    MiningThread thread{plugin, seeded_job("cn/upx2", 3), 5, 8};
    thread.hash(0xFFFFFFFF - 79, 2, any_hash);
    CHECK(thread.flush() == run_of(0xFFFFFFFF - 79, 80));
}

TEST_CASE("one context follows new jobs and algorithms, and credits no winner to the wrong job") {
    const Plugin plugin;
    MiningThread thread{plugin, seeded_job("cn/upx2", 0), 3, 2};
    std::uint8_t seed = 10;
    for (const char* algorithm : {"cn/upx2", "cn/upx2", "cn-pico", "cn/upx2"}) {
        INFO(algorithm, " with seed ", seed);
        thread.hash(1000, 5, any_hash);  // Leaves winners of the old job in flight.
        (void)thread.take();
        const Job job = seeded_job(algorithm, ++seed);
        thread.set_job(job);
        thread.hash(2000, 3, any_hash / 2);
        CHECK(thread.flush() == true_nonces(job, {2000, 18}, any_hash / 2));
    }
}

TEST_CASE("after a pause no winner is lost, and the repeated range gives no duplicates") {
    const Plugin plugin;
    const Job job = seeded_job("cn/upx2", 4);
    MiningThread thread{plugin, job, 4, 1};
    thread.hash(0, 10, any_hash);
    thread.set_job(job.with_nonce(36));
    thread.hash(36, 5, any_hash);
    thread.hash(52, 1, any_hash);  // As when the nonces run out.
    CHECK(thread.flush() == run_of(0, 56));
}

TEST_CASE("the same blob is a new job if its target, its start or its nonces' top byte is another") {
    const Plugin plugin;
    const Job job = seeded_job("cn/upx2", 5);
    MiningThread thread{plugin, job, 4, 1};
    const auto check_restart = [&](std::uint32_t first, std::uint64_t target) {
        thread.hash(100, 10, any_hash);
        (void)thread.take();
        thread.set_job(job);
        thread.hash(first, 3, target);
        CHECK(thread.flush() == true_nonces(job, {first, 12}, target));
    };
    check_restart(140, any_hash / 2);
    check_restart(0, any_hash);
    check_restart(0x07000000, any_hash);
}

TEST_CASE("two contexts on one device mine side by side, on one algorithm or two") {
    const Plugin plugin;
    const auto mine = [&](const Job& job, std::uint32_t first) {
        MiningThread thread{plugin, job, 3, 2};
        thread.hash(first, 5, any_hash / 2);
        CHECK(thread.flush() == true_nonces(job, {first, 30}, any_hash / 2));
    };
    for (const char* other : {"cn/upx2", "cn-pico"}) {
        auto second = std::async(std::launch::async, mine, seeded_job(other, 6), 30);
        mine(seeded_job("cn/upx2", 6), 0);
        second.get();
    }
}

TEST_CASE("a context grows into larger scratchpads, and follows cn/r's height with no setJob" *
          doctest::test_suite("slow")) {
    const Plugin plugin;
    MiningThread thread{plugin, seeded_job("cn/upx2", 7), 2, 1};
    thread.hash(0, 2, any_hash);
    thread.set_job(seeded_job("cn/r", 7, 1806260));
    thread.hash(100, 3, any_hash);
    (void)thread.take();
    thread.set_height(1806261);
    thread.hash(106, 4, any_hash / 2);
    CHECK(thread.flush() == true_nonces(seeded_job("cn/r", 7, 1806261), {106, 8}, any_hash / 2));
}

TEST_CASE("child: a flood of winners" * doctest::skip()) {
    const Plugin plugin;
    const Job job = seeded_job("cn/upx2", 8);
    MiningThread thread{plugin, job, 600, 1};
    thread.hash(0, 16, any_hash);
    const Nonces winners = thread.take();
    CHECK(std::ranges::adjacent_find(winners) == winners.end());
    CHECK(winners.size() >= 8 * 16);
    thread.set_job(seeded_job("cn/upx2", 9));
    CHECK(thread.hash(0, 1, 0) == 0);
}

TEST_CASE("past the backlog's bound winners are dropped, and the log says so" * doctest::test_suite("slow")) {
    const std::string log = output_of_case("child: a flood of winners");
    INFO(log);
    CHECK(log.find("takes 16 a call and 4096 are waiting; raise the difficulty") != std::string::npos);
}

}  // namespace
}  // namespace cnocl::test
