// Faults and what the engine does about them, on a fake device.

#include <doctest/doctest.h>

#include <random>

#include "backend/plan/resources.hpp"
#include "tests/engine/fakes.hpp"

namespace cnocl::test {
namespace {

using doctest::Contains;

constexpr Settings unrolled{.intensity = 32, .unroll = 2, .cn2_key_first = true};

struct FaultyCard {
    void check_mines(std::uint32_t count = 64) {
        CHECK(engine.scan(worker, {0, count}) == true_winners(job, {0, count}, UINT64_MAX));
    }

    [[nodiscard]] Settings settings_in_use() const { return engine.in_use(); }
    [[nodiscard]] std::uint64_t errors() const { return engine.state.statistics.get().errors; }

    FakeEngine engine{{unrolled, unrolled}};
    Job job = tiny_job(1);
    WorkQueue::WorkerId worker = engine.add_worker(job);
};

TEST_CASE_FIXTURE(FaultyCard, "five wrong self-tests lead to the plainest kernel, which keeps the compiler's quirk") {
    engine.device.is_wrong = [](const Job&, const Settings& settings) { return settings.unroll == 2; };
    check_mines();
    CHECK(errors() == 5);
    CHECK(settings_in_use().unroll == 1);
    CHECK(settings_in_use().cn2_key_first);
}

TEST_CASE_FIXTURE(FaultyCard, "a fall-back lasts through switches to another algorithm, which keeps its own plan") {
    engine.device.is_wrong = [&](const Job& hashed, const Settings& settings) {
        return hashed.algorithm == job.algorithm && settings.unroll == 2;
    };
    const WorkQueue::WorkerId other = engine.add_worker(tiny_job(2, "cn/2"));
    for (int round = 0; round < 3; ++round) {
        check_mines();
        engine.scan(other, {0, 64});
        CHECK(engine.device.starts.back().settings == unrolled);
    }
    CHECK(errors() == 5);
}

TEST_CASE("a card that gets a quarter of its hashes wrong at random is given up, for every seed") {
    for (unsigned seed = 0; seed < 30; ++seed) {
        INFO("seed ", seed);
        FaultyCard card;
        std::mt19937 random{seed};
        card.engine.device.is_wrong = [&](const Job&, const Settings&) { return random() % 4 == 0; };
        CHECK_THROWS_WITH(card.engine.scan(card.worker, {0, 20000}), Contains("the plainest kernel fails too"));
    }
}

TEST_CASE_FIXTURE(FaultyCard, "a failed self-test and a failed spot check both cast doubt; a dropped launch does not") {
    bool wrong = true;
    engine.device.is_wrong = [&](const Job&, const Settings&) { return wrong; };
    for (const std::uint64_t fault : {1, 2}) {
        wrong = true;
        engine.state.queue.post(worker, {0, 512}, 0, WorkQueue::Wait::for_results);
        while (errors() < fault) engine.step();
        wrong = false;
        engine.wait(worker);
        CHECK(engine.totals().doubts == fault);
    }
    engine.device.drops_launch = [&](const Settings&) { return errors() == 2; };
    check_mines();
    CHECK(errors() == 3);
    CHECK(engine.totals().doubts == 2);
}

TEST_CASE_FIXTURE(FaultyCard, "faults with good work between them never add up") {
    for (std::uint64_t fault = 1; fault <= 10; ++fault) {
        engine.state.queue.post(worker, {0, 128}, UINT64_MAX, WorkQueue::Wait::for_results);
        engine.step();
        engine.device.lost = true;
        while (errors() < fault) engine.step();
        engine.device.lost = false;
        CHECK(engine.wait(worker).winners.size() == 128);
    }
    CHECK(settings_in_use() == unrolled);
}

TEST_CASE_FIXTURE(FaultyCard,
                  "a lost card is tried at growing intervals for half a minute, and afresh when asked again") {
    check_mines();
    engine.device.lost = true;
    const Clock::time_point start = engine.clock.now();
    CHECK_THROWS_WITH(engine.scan(worker, {0, 64}), Contains("the card is lost"));
    CHECK(engine.clock.now() - start >= 30s);
    CHECK(engine.clock.now() - start <= 35s);
    CHECK(engine.device.resets <= 10);
    CHECK(engine.device.memory_held == 0);

    engine.device.lost = false;
    check_mines();
    CHECK(settings_in_use() == unrolled);
}

TEST_CASE_FIXTURE(FaultyCard, "refused memory lowers the plan") {
    engine.device.memory_limit = stream_bytes(job.algorithm, {.intensity = 40});
    check_mines();
    CHECK(settings_in_use().intensity == 16);
    CHECK(errors() == 0);
}

TEST_CASE_FIXTURE(FaultyCard, "a plan that is handed over during a fault is not overwritten by the recovery") {
    engine.device.memory_limit = stream_bytes(job.algorithm, {.intensity = 40});
    engine.state.queue.post(worker, {0, 64}, 0, WorkQueue::Wait::for_results);
    engine.device.hung = true;  // So the fault waits for the first stream.
    for (int step = 0; step < 1000; ++step) engine.step();
    const Settings handed{.intensity = 8, .unroll = 4};
    engine.set_plan(plan_of({handed}));
    engine.device.hung = false;
    engine.wait(worker);
    CHECK(engine.device.resets == 1);
    CHECK(settings_in_use() == handed);
}

TEST_CASE_FIXTURE(FaultyCard, "a launch that outlasts deadline_ms is reported as a hang, and no sooner") {
    engine.device.hung = true;
    const Clock::time_point start = engine.clock.now();
    CHECK_THROWS_WITH(engine.scan(worker, {0, 64}), Contains("stopped answering"));
    CHECK(engine.clock.now() - start >= 30s);
    CHECK(engine.clock.now() - start <= 31s);
}

TEST_CASE("the GPU's features are dropped one at a time before the plainest kernel is tried") {
    opencl::Description device = small_card();
    device.device_name = "NVIDIA H100";
    device.vendor_id = 0x10DE;
    device.nv_compute_capability = 90;
    device.global_mem = device.max_alloc = std::uint64_t{1} << 33U;
    const Algorithm& algorithm = algorithm_named("cn/gpu");
    const SharedPlan own = std::make_shared<const Plan>(make_plan(device, algorithm));
    Recovery recovery{device, algorithm, [](std::uint64_t wanted) { return wanted; }, Clock::now};
    const auto settings = [&] { return recovery.plan_to_run(own)->streams.at(0).settings; };
    const auto respond = [&] { return recovery.respond({Status::build_failed, "no"}, *recovery.plan_to_run(own)); };

    int steps = 0;
    for (; !settings().interpreted; ++steps) {
        CHECK(settings().unroll == own->streams.at(0).settings.unroll);
        CHECK(respond().pause == 0ms);
    }
    CHECK(steps > 2);
    CHECK(respond().loss.value().what() == Contains("the plainest kernel fails too"));
}

}  // namespace
}  // namespace cnocl::test
