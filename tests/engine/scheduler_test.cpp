// Streams, turns and changes of plan, on a fake device.

#include <doctest/doctest.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "backend/plan/host_batch.hpp"
#include "backend/plan/resources.hpp"
#include "tests/engine/fakes.hpp"

namespace cnocl::test {
namespace {

std::vector<Settings> streams_of(const std::vector<std::uint32_t>& intensities) {
    std::vector<Settings> streams;
    streams.reserve(intensities.size());
    for (const std::uint32_t intensity : intensities) streams.push_back({.intensity = intensity, .worksize = 2});
    return streams;
}

std::uint64_t bytes_for(std::uint32_t hashes) {
    return stream_bytes(tiny_job(0).algorithm, {.intensity = hashes});
}

opencl::Description nvidia_card() {
    opencl::Description nvidia = small_card();
    nvidia.nv_compute_capability = 90;
    nvidia.compute_units = 1;
    nvidia.max_work_group_size = 1024;
    nvidia.max_alloc *= 2;
    return nvidia;
}

TEST_CASE("streams start one after another, and then are never idle") {
    FakeEngine engine{streams_of({8, 8, 8, 8})};
    const Job job = tiny_job(1);
    CHECK(engine.scan(engine.add_worker(job), {0, 160}) == true_winners(job, {0, 160}, UINT64_MAX));
    const std::vector<FakeDevice::Start>& starts = engine.device.starts;
    REQUIRE(starts.size() >= 20);
    for (std::size_t i = 1; i < starts.size(); ++i) {
        CHECK(starts[i].at - starts[i - 1].at >= 200ms);
        if (i >= 4) CHECK(starts[i].at - starts[i - 4].at <= 1020ms);
    }
}

TEST_CASE("a batch waits for the previous one's main loop to end only if it should fill beside that one's fold") {
    const opencl::Description nvidia = nvidia_card();
    opencl::Description other = nvidia;
    other.nv_compute_capability = 0;

    // The times from each start to the next.
    const auto gaps = [](const opencl::Description& card, const Settings& settings) {
        FakeEngine engine{{settings, settings}, card};
        const Job job = tiny_job(1, "cn/gpu");
        const Range range{0, std::uint64_t{4} * settings.intensity};
        CHECK(engine.scan(engine.add_worker(job), range) == true_winners(job, range, UINT64_MAX));
        const std::vector<FakeDevice::Start>& starts = engine.device.starts;
        return std::minmax(
            {starts.at(1).at - starts.at(0).at, starts.at(2).at - starts.at(1).at, starts.at(3).at - starts.at(2).at});
    };
    const auto [shortest, longest] = gaps(nvidia, {.intensity = 64, .worksize = 64, .fill_worksize = 64});
    CHECK(shortest >= 1s);
    CHECK(longest < 1050ms);
    CHECK(gaps(other, {.intensity = 64, .worksize = 64, .fill_worksize = 64}).second < 700ms);
    CHECK(gaps(nvidia, {.intensity = 32, .worksize = 32, .fill_worksize = 32}).second < 700ms);
    CHECK(gaps(nvidia, {.intensity = 64, .worksize = 64, .fill_worksize = 32}).second < 700ms);
    CHECK(gaps(nvidia, {.intensity = 128, .worksize = 64, .fill_worksize = 64}).second < 700ms);
}

TEST_CASE("a batch's winners reach the host as soon as it ends, and no main loop holds up a fold") {
    const Settings settings{.intensity = 64, .worksize = 64, .fill_worksize = 64};
    for (const opencl::Description& card : {nvidia_card(), small_card()}) {
        FakeEngine engine{{settings, settings}, card};
        engine.device.fold_time = 100ms;
        FakeHost host{engine, tiny_job(1, "cn/gpu"), 64};
        host.target = UINT64_MAX;
        for (std::uint64_t batches = 1; batches <= 6; ++batches) {
            host.mine_until([&] { return engine.totals().batches == batches; });
            host.step();
            CHECK(host.winners.size() == engine.totals().hashes);
        }
        const std::vector<FakeDevice::Start>& starts = engine.device.starts;
        for (std::size_t i = 1; i < 6 && card.nv_compute_capability != 0; ++i)
            CHECK(starts.at(i).main_loop_at >= starts.at(i - 1).main_loop_at.value() + 1100ms);
    }
}

TEST_CASE("unequal streams are all filled, in either order") {
    for (const std::vector<Settings>& streams : {streams_of({2, 128}), streams_of({128, 2})}) {
        FakeEngine engine{streams};
        const WorkQueue::WorkerId worker = engine.add_worker(tiny_job(1));
        const auto size = static_cast<std::uint32_t>(range_size(plan_of(streams)));
        for (std::uint32_t call = 0; call < 4; ++call) {
            engine.state.queue.post(worker, {call * size, size}, 0, WorkQueue::Wait::for_room);
            engine.wait(worker);
        }
        for (const FakeDevice::Start& start : engine.device.starts) CHECK(start.hashes == start.settings.intensity);
        CHECK(engine.device.memory_held == bytes_for(130));
    }
}

TEST_CASE("ranges of any size fill the card") {
    for (const std::uint32_t range_size : {1, 3, 64, 1000}) {
        INFO("ranges of ", range_size);
        FakeEngine engine{streams_of({32, 32})};
        FakeHost host{engine, tiny_job(1), range_size};
        host.mine_until([&] { return engine.device.starts.size() == 8; });
        for (const FakeDevice::Start& start : engine.device.starts) CHECK(start.hashes == 32);
    }
}

TEST_CASE("plans handed over at random moments lose no nonce, repeat none, and take no more memory than one of them") {
    for (unsigned seed = 0; seed < 20; ++seed) {
        INFO("seed ", seed);
        std::mt19937 random{seed};
        FakeEngine engine{streams_of({8, 8})};
        const Job job = tiny_job(1);
        const WorkQueue::WorkerId worker = engine.add_worker(job);
        engine.state.queue.post(worker, {0, 600}, UINT64_MAX, WorkQueue::Wait::for_results);

        std::uint32_t largest_plan = 16;
        while (engine.state.queue.has_ranges()) {
            engine.step();
            if (random() % 200 != 0) continue;
            std::vector<std::uint32_t> intensities(1 + random() % 4);
            for (std::uint32_t& each : intensities) each = static_cast<std::uint32_t>(2 + random() % 8 * 2);
            largest_plan = std::max(largest_plan, std::reduce(intensities.begin(), intensities.end()));
            engine.set_plan(plan_of(streams_of(intensities)));
        }
        std::vector<Winner> winners = engine.wait(worker).winners;
        std::ranges::sort(winners);
        CHECK(winners == true_winners(job, {0, 600}, UINT64_MAX));
        CHECK(engine.device.most_memory_held <= bytes_for(largest_plan));
        CHECK(engine.device.resets == 0);
    }
}

TEST_CASE("a new plan takes over between batches, in the memory that is there, and frees the rest later") {
    FakeEngine engine{streams_of({16, 16})};
    const Job job = tiny_job(1);
    const WorkQueue::WorkerId worker = engine.add_worker(job);
    engine.state.queue.post(worker, {0, 64}, 0, WorkQueue::Wait::for_results);
    while (engine.device.starts.size() < 2) engine.step();

    engine.set_plan(plan_of(streams_of({8})));
    engine.wait(worker);
    const std::vector<FakeDevice::Start>& starts = engine.device.starts;
    CHECK(starts.at(2).settings.intensity == 8);
    CHECK(starts.at(2).at - starts.at(1).at >= 1s);
    CHECK(engine.device.allocations == 2);

    engine.clock.advance(10s);
    engine.scan(worker, {0, 8});
    CHECK(engine.state.statistics.get().memory_bytes == bytes_for(8));
}

TEST_CASE("a feature that fails its test on the card is gone from the plan in use") {
    FakeEngine engine{{{.vendor_paths = true}}};
    engine.device.drop_failing_features = [](Settings& settings) { settings.vendor_paths = false; };
    const Job job = tiny_job(1);
    engine.scan(engine.add_worker(job), {0, 8});
    CHECK_FALSE(engine.device.starts.at(0).settings.vendor_paths);
    CHECK_FALSE(engine.in_use().vendor_paths);
}

TEST_CASE("a plan without streams fails its own algorithm and no other") {
    FakeEngine engine{streams_of({8})};
    const Job on = tiny_job(1);
    const Job off = tiny_job(1, "cn/2");
    engine.state.plans->set_planner([&](const Algorithm& algorithm) {
        return algorithm == off.algorithm ? Plan{.summary = "turned off"} : plan_of(streams_of({8}));
    });
    const WorkQueue::WorkerId worker = engine.add_worker(on);
    engine.state.queue.post(worker, {0, 16}, UINT64_MAX, WorkQueue::Wait::for_results);
    engine.step();
    CHECK_THROWS_WITH(engine.scan(engine.add_worker(off), {0, 8}), "turned off");
    CHECK(engine.wait(worker).winners.size() == 16);
    CHECK(engine.device.resets == 0);
}

}  // namespace
}  // namespace cnocl::test
