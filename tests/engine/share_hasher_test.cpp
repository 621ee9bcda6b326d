#include "backend/engine/share_hasher.hpp"

#include <doctest/doctest.h>

#include <deque>
#include <random>

#include "backend/plan/resources.hpp"
#include "tests/engine/fakes.hpp"

namespace cnocl::test {
namespace {

enum class Claim { none, honest, false_one };

constexpr Settings wide{.intensity = 64, .worksize = 64, .fill_worksize = 32};

/// Checks every answer against the reference.
struct Verifying {
    void add(ShareHasher& to, Claim claim, Job job = tiny_job(1)) {
        job = job.with_nonce(static_cast<std::uint32_t>(added));
        Share share{added++, job};
        if (claim != Claim::none) share.claim = claim == Claim::honest ? reference::hash(job) : Hash{};
        to.add(share);
    }

    void finish() {
        for (const Clock::time_point limit = engine.clock.now() + 1h; !hasher.empty(); engine.step()) {
            REQUIRE(engine.clock.now() < limit);
            hasher.poll({}, listener);
        }
    }

    void hash(std::size_t count, Claim claim) {
        for (std::size_t i = 0; i < count; ++i) add(hasher, claim);
        finish();
    }

    FakeEngine engine{{wide, wide}};
    ShareHasher hasher{engine.state};
    std::uint64_t added = 0;
    std::uint64_t answered = 0;
    std::vector<Error> failures;
    ShareHasher::Listener listener{[this](const Share& share, const Hash& hash) {
                                       REQUIRE(hash == reference::hash(share.job));
                                       ++answered;
                                   },
                                   [this](const Share&, const Error& error) { failures.push_back(error); }};
};

TEST_CASE_FIXTURE(Verifying, "an honest share costs one computation, a blob two, and a false share three") {
    hash(500, Claim::honest);
    CHECK(engine.totals().hashes == 500);
    CHECK(engine.totals().checks == 0);
    hash(500, Claim::none);
    CHECK(engine.totals().hashes == 1500);
    hash(500, Claim::false_one);
    CHECK(engine.totals().hashes == 3000);
    CHECK(engine.totals().checks < 20);  // The flood has not fallen on the CPU.
    CHECK(answered == 1500);
    CHECK(engine.totals().errors == 0);
}

TEST_CASE("every hash is right on a card that spoils 1 in 10, 1 in 100, or always the same slot") {
    unsigned computed = 0;
    std::vector<std::function<bool(std::uint32_t)>> cards;
    for (const unsigned period : {10, 11, 100})
        cards.emplace_back([&, period](auto) { return ++computed % period == 0; });
    for (const unsigned bad : {0, 1, 5, 63}) cards.emplace_back([bad](std::uint32_t slot) { return slot == bad; });
    for (std::size_t card = 0; card < cards.size(); ++card) {
        for (const Claim claim : {Claim::none, Claim::honest, Claim::false_one}) {
            INFO("card ", card, ", claim ", static_cast<int>(claim));
            Verifying rig;
            rig.engine.device.spoils = cards[card];
            for (const std::size_t count : {1, 1, 400, 3, 1, 17}) rig.hash(count, claim);
            CHECK(rig.answered == rig.added);
            CHECK(rig.hasher.refuted() > 0);
            CHECK(rig.engine.totals().wrong_results >= rig.hasher.refuted());
        }
    }
}

TEST_CASE_FIXTURE(Verifying, "a card that often spoils both twins alike is not believed") {
    std::mt19937 random{1};
    hash(300, Claim::none);
    engine.device.spoils = [&](auto) { return random() % 5 == 0; };
    hash(1000, Claim::none);
    CHECK(answered + failures.size() == added);
    CHECK(hasher.refuted() > 50);
}

TEST_CASE_FIXTURE(Verifying, "kernels that are always wrong refuse no honest share, and give way to plainer ones") {
    Settings faulty = wide;
    faulty.unroll = 4;
    engine.set_plan(plan_of({faulty, faulty}));
    engine.device.is_wrong = [](const Job&, const Settings& settings) { return settings.unroll == 4; };
    hash(20, Claim::honest);
    CHECK(answered == 20);
    CHECK(engine.in_use().unroll == 1);
}

TEST_CASE_FIXTURE(Verifying, "an unchecked blob is computed once, and fails if the card is found wrong meanwhile") {
    hasher.add({.job = tiny_job(1), .is_checked = false});
    finish();
    CHECK(engine.totals().hashes == 1);
    hasher.add({.job = tiny_job(2), .is_checked = false});
    hasher.poll({}, listener);
    engine.state.report_wrong_hash();
    finish();
    CHECK(failures.at(0).status() == Status::wrong_result);
}

TEST_CASE_FIXTURE(Verifying, "the shares of many callers go into the same batches, which overlap") {
    std::deque<ShareHasher> callers;
    for (int i = 0; i < 24; ++i) callers.emplace_back(engine.state);
    const Clock::time_point start = engine.clock.now();
    for (std::size_t step = 0; engine.clock.now() - start < 30s; ++step, engine.step()) {
        for (std::size_t i = 0; i < callers.size(); ++i) {
            if (callers[i].empty() && step >= 5 * i) add(callers[i], Claim::honest);
            callers[i].poll({}, listener);
        }
    }
    CHECK(answered > 24 * 22);                // A batch takes a second.
    CHECK(engine.device.starts.size() > 45);  // One stream alone would start 30.
    CHECK(engine.device.starts.size() < answered / 3);
}

TEST_CASE_FIXTURE(Verifying, "a light load gets small work-groups and little memory, before and after a heavy one") {
    const auto check_light_load = [&] {
        for (int call = 0; call < 15; ++call) hash(1, Claim::honest);
        CHECK(engine.device.starts.back().settings.worksize == 32);
        CHECK(engine.device.memory_held <= stream_bytes(tiny_job(1).algorithm, {.intensity = 4}));
    };
    check_light_load();
    hash(1000, Claim::honest);
    CHECK(engine.device.starts.back().settings == wide);
    check_light_load();
    for (int step = 0; step < 600; ++step) engine.step();
    CHECK(engine.device.memory_held == 0);
}

TEST_CASE_FIXTURE(Verifying, "shares leave a miner on the same card its plan and its winners") {
    FakeHost host{engine, tiny_job(2), 64};
    host.mine_for(3s);
    for (int i = 0; i < 10; ++i) {
        add(hasher, Claim::none);
        host.mine_until([&] {
            hasher.poll({}, listener);
            return hasher.empty();
        });
    }
    for (const FakeDevice::Start& batch : engine.device.starts) REQUIRE(batch.settings == wide);
    CHECK(host.finish() == true_winners(tiny_job(2), {0, host.next_nonce}, host.target));
}

TEST_CASE_FIXTURE(Verifying, "any mix of algorithms and heights is answered, and one that is turned off fails alone") {
    engine.state.plans->set_planner([](const Algorithm& algorithm) {
        return algorithm.name == "cn/2" ? Plan{.summary = "it is off"} : plan_of({wide, wide});
    });
    for (unsigned i = 0; i < 900; ++i) {
        Job job = tiny_job(1, std::array{"cn/0", "cn/r", "cn/2"}.at(i % 3));
        job.height = i;
        add(hasher, i % 2 == 0 ? Claim::honest : Claim::none, job);
    }
    finish();
    CHECK(answered == 600);
    CHECK(failures.size() == 300);
}

TEST_CASE_FIXTURE(Verifying, "kernels that an audit has caught at one blob are not believed for others") {
    // The first self-test audits the last slot, which holds the first blob's twin.
    engine.device.is_wrong = [](const Job& job, const Settings&) { return job.nonce() % 50 == 0; };
    hash(8, Claim::none);
    REQUIRE(engine.device.resets > 0);
    hash(1000, Claim::none);
    hash(200, Claim::honest);
    CHECK(engine.state.repeats_errors);
    CHECK(answered + failures.size() == added);
    CHECK(failures.size() <= 4);  // A batch of nothing but blobs that the card gets wrong passes no self-test.
}

}  // namespace
}  // namespace cnocl::test
