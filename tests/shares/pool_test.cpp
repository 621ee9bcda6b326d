// Who hashes which share, and how long it waits.

#include "backend/plan/resources.hpp"
#include "tests/shares/verifying.hpp"

namespace cnocl::test {
namespace {

TEST_CASE("the CPU takes what it can keep up with and the card the rest, and with no card it takes all") {
    Verifying rig{1, 2};
    for (int i = 0; i < 20; ++i) rig.hash(4, Claim::honest);
    CHECK(rig.card().device.starts.empty());
    rig.hold_cpu(true);
    rig.add(500, Claim::honest);
    rig.finish(4);
    CHECK(rig.card().totals().hashes == 496);

    Verifying alone{0, 2};
    for (const Claim claim : {Claim::none, Claim::honest, Claim::false_one}) alone.hash(50, claim);
    CHECK(alone.right_answers() == 150);
}

TEST_CASE("honest shares do not wait behind bad ones, even those that the card spoils") {
    for (const unsigned cpu_threads : {0, 1}) {
        Verifying rig{1, cpu_threads};
        rig.hold_cpu(true);
        rig.add(40, Claim::false_one);
        while (rig.card().totals().hashes < 38) rig.step();
        rig.add(100, Claim::honest);
        CHECK(rig.finish(40) < 5s);
        rig.card().device.is_wrong = [](const Job&, const Settings& settings) { return !is_plainest(settings); };
        rig.add(10, Claim::honest);
        CHECK(rig.finish(40) < 10s);
        CHECK(rig.cpu_hashes == 0);
        CHECK(rig.right_answers() == 110);
    }
}

TEST_CASE("while the card is down, an honest share is hashed before those that a card has disputed") {
    Verifying rig{1, 1};
    rig.hold_cpu(true);
    rig.add(100, Claim::false_one);
    while (rig.card().totals().hashes < 98) rig.step();
    rig.card().device.celsius = 95;
    rig.add(1, Claim::honest);
    for (int i = 0; i < 10; ++i) rig.step();
    rig.hold_cpu(false);
    while (!rig.is_right.contains(100)) rig.step();
    CHECK(rig.is_right.size() <= 6);
}

TEST_CASE("a card that is lost or hot holds up no share, and works again once it is back") {
    for (const bool is_lost : {true, false}) {
        for (const unsigned cpu_threads : {0, 1}) {
            INFO(is_lost, " with CPU threads: ", cpu_threads);
            Verifying rig{2, cpu_threads};
            FakeDevice& device = rig.card().device;
            rig.hold_cpu(true);
            rig.add(200, Claim::honest);
            for (int i = 0; i < 10; ++i) rig.step();
            device.lost = is_lost;
            device.celsius = is_lost ? 50 : 95;
            const std::size_t with_cpu = std::size_t{2} * cpu_threads;
            CHECK(rig.finish(with_cpu) < 5s);
            for (int round = 0; round < 50; ++round) {
                rig.add(50, Claim::honest);
                CHECK(rig.finish(with_cpu) < 3s);
            }
            device.lost = false;
            device.celsius = 50;
            const std::uint64_t before = rig.card().totals().hashes;
            for (int round = 0; round < 60; ++round) {
                rig.add(50, Claim::honest);
                rig.finish(with_cpu);
            }
            CHECK(rig.card().totals().hashes > before + 200);
            CHECK(rig.failures.empty());
        }
    }
}

TEST_CASE("an idle CPU takes the shares of a card that is stuck") {
    Verifying rig{1, 1};
    rig.card().device.is_stuck = [] { return true; };
    rig.add(100, Claim::none);
    CHECK(rig.finish() < 1s);
    CHECK(rig.right_answers() == 100);
}

TEST_CASE_FIXTURE(Verifying, "with no CPU threads, a share that no card can hash fails") {
    card().device.lost = true;
    hash(3, Claim::honest);
    CHECK(failures.size() == 3);
}

TEST_CASE("launches that do no work lead to a plainer kernel, or else to a failure, and not to endless tries") {
    for (const bool is_plainest_sound : {true, false}) {
        for (const Claim claim : {Claim::none, Claim::honest}) {
            Verifying rig;
            rig.card().device.drops_launch = [&](const Settings& settings) {
                return !is_plainest_sound || !is_plainest(settings);
            };
            rig.add(200, claim);
            CHECK(rig.finish() < 1min);
            CHECK(rig.right_answers() == (is_plainest_sound ? 200 : 0));
        }
    }
}

TEST_CASE("any mix of algorithms and heights is answered, and one that is turned off fails only without the CPU") {
    for (const unsigned cpu_threads : {0, 1}) {
        Verifying rig{1, cpu_threads};
        rig.card().state.plans->set_planner([](const Algorithm& algorithm) {
            return algorithm.name == "cn/2" ? Plan{.summary = "it is off"} : plan_of({wide, wide});
        });
        for (unsigned i = 0; i < 900; ++i) {
            Job job = tiny_job(1, std::array{"cn/0", "cn/r", "cn/2"}.at(i % 3));
            job.height = i;
            rig.add(1, i % 2 == 0 ? Claim::honest : Claim::none, job);
        }
        rig.finish();
        CHECK(rig.right_answers() == (cpu_threads == 0 ? 600 : 900));
        CHECK(rig.failures.size() == 900 - rig.right_answers());
    }
}

TEST_CASE_FIXTURE(Verifying, "the shares of many callers go into the same batches, which overlap") {
    std::deque<SharePool> callers;
    for (int i = 0; i < 24; ++i) callers.emplace_back(std::vector{&card().state}, 0);
    std::size_t answered = 0;
    const Clock::time_point start = now();
    for (std::size_t round = 0; now() - start < 30s; ++round, card().step()) {
        for (std::size_t i = 0; i < callers.size(); ++i) {
            if (callers[i].size() == 0 && round >= 5 * i) callers[i].add(next_share(Claim::honest));
            answered += callers[i].poll().answers.size();
        }
    }
    CHECK(answered > 24 * 22);                // A batch takes a second.
    CHECK(card().device.starts.size() > 45);  // One stream alone would start 30.
    CHECK(card().device.starts.size() < answered / 3);
}

TEST_CASE_FIXTURE(Verifying, "a light load gets small work-groups and little memory, before and after a heavy one") {
    const auto check_light_load = [&] {
        for (int call = 0; call < 15; ++call) hash(1, Claim::honest);
        CHECK(card().device.starts.back().settings.worksize == 32);
        CHECK(card().device.memory_held <= stream_bytes(tiny_job(1).algorithm, {.intensity = 4}));
    };
    check_light_load();
    hash(1000, Claim::honest);
    CHECK(card().device.starts.back().settings == wide);
    check_light_load();
    for (int i = 0; i < 600; ++i) step();
    CHECK(card().device.memory_held == 0);
}

TEST_CASE_FIXTURE(Verifying, "a load that wavers between light and heavy keeps one form of the plan") {
    card().device.batch_time = [](const Settings&) { return 200ms; };
    for (int round = 0; round < 10; ++round) {
        hash(70, Claim::honest);
        hash(20, Claim::honest);
    }
    for (const FakeDevice::Start& batch : card().device.starts) REQUIRE(batch.settings == wide);
}

TEST_CASE_FIXTURE(Verifying, "shares leave a miner on the same card its plan and its winners") {
    FakeHost host{card(), tiny_job(2), 64};
    host.mine_for(3s);
    for (int i = 0; i < 10; ++i) {
        add(1, Claim::none);
        for (; pool.size() > 0; step()) {
            if (!pool.is_cpu_busy()) host.step();
        }
    }
    for (const FakeDevice::Start& batch : card().device.starts) REQUIRE((batch.settings == wide || batch.hashes == 1));
    CHECK(host.finish() == true_winners(tiny_job(2), {0, host.next_nonce}, host.target));
}

}  // namespace
}  // namespace cnocl::test
