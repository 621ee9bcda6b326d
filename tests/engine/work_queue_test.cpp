#include "backend/engine/work_queue.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "tests/engine/fakes.hpp"

namespace cnocl::test {
namespace {

using Wait = WorkQueue::Wait;

std::vector<std::uint32_t> nonces_of(const Batch& batch) {
    std::vector<std::uint32_t> nonces;
    for (std::uint32_t slot = 0; slot < batch.size(); ++slot) nonces.push_back(batch.at(slot).nonce);
    return nonces;
}

struct QueueWithWorker {
    WorkQueue::WorkerId add_worker(const Job& its_job) {
        const WorkQueue::WorkerId id = queue.add_worker();
        queue.set_job(id, std::make_shared<const Job>(its_job));
        return id;
    }

    Batch take(std::uint32_t capacity) { return queue.take(job.algorithm, capacity, 1).value(); }
    WorkQueue::Delivery collect(WorkQueue::WorkerId id) { return queue.collect(id, {}).value(); }

    FakeEngine engine{{}};
    WorkQueue& queue = engine.state.queue;
    Job job = tiny_job(1);
    WorkQueue::WorkerId worker = add_worker(job);
};

TEST_CASE("a canary inserted into any slot of a batch moves the later nonces up") {
    const std::vector<std::uint32_t> before{10, 11, 12, 50, UINT32_MAX - 1, UINT32_MAX};
    for (std::uint32_t slot = 0; slot <= before.size(); ++slot) {
        Batch batch{.parts = {{{10, 3}, 0, 1}, {{50, 1}, 0, 2}, {{UINT32_MAX - 1, 2}, 0, 3}}};
        batch.insert_canary(slot, {.range = {777, 1}}, {});
        std::vector<std::uint32_t> expected = before;
        expected.insert(expected.begin() + slot, 777);
        INFO("slot ", slot);
        CHECK(nonces_of(batch) == expected);
        CHECK(batch.parts.size() <= 5);
        CHECK(batch.at(slot).part.is_canary());
    }
}

TEST_CASE_FIXTURE(QueueWithWorker, "however ranges are cut into batches, each nonce is in one") {
    std::mt19937 random{1};
    for (int round = 0; round < 200; ++round) {
        std::uint32_t total = 0;
        for (int range = 0; range < 40; ++range) {
            const std::uint32_t count = 1 + static_cast<std::uint32_t>(random() % (round % 2 == 0 ? 2 : 50));
            queue.post(worker, {total, count}, 0, Wait::for_results);
            total += count;
        }

        std::vector<std::uint32_t> hashed;
        while (queue.has_ranges()) {
            const auto capacity = static_cast<std::uint32_t>(1 + random() % 60);
            Batch batch = take(capacity);
            const std::vector<std::uint32_t> nonces = nonces_of(batch);
            REQUIRE(nonces.size() <= capacity);
            batch.insert_canary(static_cast<std::uint32_t>(random() % (nonces.size() + 1)), {.range = {777, 1}}, {});
            if (random() % 4 == 0) {
                queue.put_back(batch);
                continue;
            }
            hashed.insert(hashed.end(), nonces.begin(), nonces.end());
            queue.deliver(batch, {});
        }
        std::vector<std::uint32_t> all(total);
        std::iota(all.begin(), all.end(), 0U);
        REQUIRE(hashed == all);
    }
}

TEST_CASE_FIXTURE(QueueWithWorker, "a worker has at most 8 ranges in flight, counted from its oldest unfinished one") {
    std::vector<Batch> batches;
    for (std::uint32_t range = 0; range < 8; ++range) {
        queue.post(worker, {5 * range, 5}, 0, Wait::for_room);
        batches.push_back(take(5));
        CHECK_FALSE(queue.collect(worker, {}));  // No stream is free yet.
        CHECK_FALSE(queue.take(job.algorithm, 5, 1));
        CHECK(queue.collect(worker, {}).has_value() == (range < 7));
    }
    queue.deliver(batches[1], {});
    CHECK_FALSE(queue.collect(worker, {}));
    queue.deliver(batches[0], {});
    CHECK(queue.collect(worker, {}));
    CHECK(queue.finished(worker) == 10);
}

TEST_CASE_FIXTURE(QueueWithWorker, "each range keeps its own target, and a canary never wins") {
    queue.post(worker, {100, 2}, UINT64_MAX, Wait::for_room);
    queue.post(worker, {200, 2}, 0, Wait::for_results);
    Batch batch = take(4);
    batch.insert_canary(1, {.range = {100, 1}}, {});
    queue.deliver(batch, std::vector<Result>{{0}, {1}, {2}, {3}, {4}});
    CHECK(collect(worker).winners == std::vector<Winner>{{100}, {101}});
    CHECK(queue.finished(worker) == 4);
}

TEST_CASE_FIXTURE(QueueWithWorker, "a batch of an earlier job is not wanted, and changes nothing") {
    queue.post(worker, {0, 4}, UINT64_MAX, Wait::for_results);
    const Batch old = take(4);
    queue.set_job(worker, std::make_shared<const Job>(job));
    queue.post(worker, {0, 4}, UINT64_MAX, Wait::for_results);
    CHECK_FALSE(queue.is_wanted(old));
    queue.deliver(old, std::vector<Result>{{0}});
    queue.put_back(old);
    const Batch current = take(100);
    CHECK(current.size() == 4);
    queue.deliver(current, {});
    CHECK(collect(worker).winners.empty());
}

TEST_CASE_FIXTURE(QueueWithWorker, "a cancellation ends the wait that is under way, and no later one") {
    queue.post(worker, {0, 4}, 0, Wait::for_results);
    queue.cancel(worker);
    CHECK_THROWS_WITH(collect(worker), doctest::Contains("cancelled"));
    queue.cancel(worker);
    queue.post(worker, {0, 4}, 0, Wait::for_results);
    queue.deliver(take(4), {});
    CHECK_NOTHROW(collect(worker));
}

TEST_CASE_FIXTURE(QueueWithWorker, "the oldest waiting range says which algorithm is due, and one can fail alone") {
    const Job other_job = tiny_job(2, "cn/2");
    const WorkQueue::WorkerId other = add_worker(other_job);
    CHECK_FALSE(queue.due_algorithm());
    queue.post(other, {0, 4}, 0, Wait::for_results);
    queue.post(worker, {0, 4}, 0, Wait::for_results);
    CHECK(queue.due_algorithm() == other_job.algorithm);
    queue.fail(other_job.algorithm, Error{Status::unsupported, "not on this card"});
    CHECK_THROWS_WITH(collect(other), "not on this card");
    CHECK(queue.due_algorithm() == job.algorithm);
}

TEST_CASE_FIXTURE(QueueWithWorker, "a device is hung once it stays overdue, and not because the process was stopped") {
    queue.post(worker, {0, 4}, 0, Wait::for_results);
    const auto is_hung_after = [&](Clock::duration time) {
        engine.clock.advance(time);
        engine.state.watchdog.check();
        return engine.state.card.state() == CardState::hung;
    };
    engine.state.watchdog.expect_device_by(engine.clock.now() + 30s);
    CHECK_FALSE(is_hung_after(1h));
    CHECK_FALSE(is_hung_after(0s));  // Another worker's check at the same moment.
    engine.state.watchdog.expect_device_by(engine.clock.now() + 30s);
    CHECK_FALSE(is_hung_after(30s));
    CHECK_FALSE(is_hung_after(250ms));
    CHECK(is_hung_after(250ms));
    CHECK_THROWS_WITH(collect(worker), doctest::Contains("stopped answering"));
}

}  // namespace
}  // namespace cnocl::test
