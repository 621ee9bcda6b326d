// Workers on the test device, with shrunken hashes so that thousands of batches go through.

#include "backend/engine/worker.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <future>
#include <random>

#include "tests/engine/fakes.hpp"
#include "tests/support/planned.hpp"
#include "tests/support/winners.hpp"

using namespace cnocl;
using namespace cnocl::test;

namespace {

/// Three streams of unequal size, which share their kernels.
std::shared_ptr<Engine> small_engine() {
    std::vector<Settings> streams;
    for (const std::uint32_t intensity : {6U, 24U, 50U}) streams.push_back({.intensity = intensity, .worksize = 2});
    return strict_engine(streams);
}

void append(std::vector<Winner>& winners, const std::vector<Winner>& more) {
    winners.insert(winners.end(), more.begin(), more.end());
}

/// Mines jobs in ranges of random sizes and targets, and leaves every other job unfinished. Returns how many winners
/// were lost, repeated or not the job's own.
std::size_t faults_in_random_mining(const std::shared_ptr<Engine>& engine, unsigned seed) {
    std::mt19937_64 random{seed};
    Worker worker{engine};
    std::vector<Winner> faults;
    for (std::uint8_t round = 0; round < 12; ++round) {
        const Job job = tiny_job(static_cast<std::uint8_t>(16 * seed + round));
        worker.set_job(job);
        std::vector<Winner> expected;
        std::vector<Winner> found;
        for (Range range; range.first < 600; range.first += static_cast<std::uint32_t>(range.count)) {
            range.count = 1 + random() % (round % 3 == 0 ? 3 : 90);
            const std::uint64_t target = target_for(1 + random() % 8);
            append(expected, true_winners(job, range, target));
            append(found, worker.submit(range, target));
        }
        const bool finish = round % 2 == 1;
        if (finish) append(found, scan_range(worker, {}, 0));

        std::ranges::sort(found);
        std::ranges::set_difference(found, expected, std::back_inserter(faults));
        if (finish) std::ranges::set_difference(expected, found, std::back_inserter(faults));
    }
    return faults.size();
}

}  // namespace

TEST_CASE("three workers on one engine lose no winner, repeat none, and get none of another job") {
    const std::shared_ptr<Engine> engine = small_engine();
    std::vector<std::future<std::size_t>> workers;
    for (const unsigned seed : {1U, 2U, 3U}) {
        workers.push_back(std::async(std::launch::async, faults_in_random_mining, engine, seed));
    }
    for (std::future<std::size_t>& faults : workers) CHECK(faults.get() == 0);
    CHECK(engine->statistics().errors == 0);
}

TEST_CASE("a plan that changes at every call loses no winner, whatever the new sizes and layout") {
    const Job job = tiny_job(5);
    const std::shared_ptr<Engine> engine = small_engine();
    Worker worker{engine};
    worker.set_job(job);
    std::mt19937 random{1};
    std::vector<Winner> found;
    for (std::uint32_t call = 0; call < 100; ++call) {
        std::vector<Settings> streams(1 + random() % 3);
        for (Settings& settings : streams) {
            settings = {.intensity = static_cast<std::uint32_t>(2 + random() % 20 * 2),
                        .worksize = 2,
                        .layout = random() % 2 == 0 ? Layout::contiguous : Layout::strided};
        }
        engine->state()->plans->set_planner([streams](const Algorithm&) { return plan_of(streams); });
        CHECK(engine->plan(job.algorithm)->streams == plan_of(streams).streams);
        append(found, worker.submit({30 * call, 30}, UINT64_MAX));
    }
    append(found, scan_range(worker, {}, 0));
    std::ranges::sort(found);
    CHECK(found == true_winners(job, {0, 3000}, UINT64_MAX));
}

TEST_CASE("a slow stream's winners come back within the calls that fill the streams, and one more") {
    Job job = tiny_job(4);
    job.algorithm.iterations = 4096;
    const Settings quick{.intensity = 2, .worksize = 2, .launch_ms = 1000};
    const Settings slow{.intensity = 16, .worksize = 2, .launch_ms = 1};
    Worker worker{strict_engine({slow, quick})};
    worker.set_job(job);
    for (std::uint32_t call = 0; call < 200; ++call) {
        for (const Winner& winner : worker.submit({2 * call, 2}, UINT64_MAX)) REQUIRE(call - winner.nonce / 2 <= 10);
    }
    CHECK(worker.finished() >= 2 * (200 - 10));
}

TEST_CASE("a scan reaches the last nonce, and is refused one past it") {
    const Job job = tiny_job(1);
    const Range range{UINT32_MAX - 99, 100};
    Worker worker{small_engine()};
    worker.set_job(job);
    CHECK(scan_range(worker, range, UINT64_MAX) == true_winners(job, range, UINT64_MAX));
    CHECK(worker.finished() == 100);
    CHECK_THROWS_WITH(worker.submit({range.first, 101}, UINT64_MAX), doctest::Contains("last nonce"));
}

TEST_CASE("a hash equal to the target does not win, and one below it by one does") {
    const Job job = tiny_job(2);
    const Hash hash = reference::hash(job.with_nonce(5));
    std::uint64_t value = 0;
    for (std::size_t i = hash.size(); i-- > 24;) value = value << 8U | hash[i];

    Worker worker{small_engine()};
    worker.set_job(job);
    CHECK(scan_range(worker, {5, 1}, value).empty());
    CHECK(scan_range(worker, {5, 1}, value + 1) == std::vector<Winner>{{5, hash}});
}

TEST_CASE("blobs on either side of each Keccak block's end hash as the reference does") {
    Worker worker{small_engine()};
    for (const std::size_t size : {0U, 1U, 42U, 43U, 135U, 136U, 137U, 271U, 272U, 407U}) {
        Job job = tiny_job(3);
        job.blob.resize(size, 0xA5);
        worker.set_job(job);
        INFO(size, " bytes");
        CHECK(to_hex(worker.hash()) == to_hex(reference::hash(job)));
    }
}
