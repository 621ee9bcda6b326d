// A card that is left alone for months, under a host that never starts a failed thread again.

#include <doctest/doctest.h>

#include <algorithm>

#include "backend/mining/heat_guard.hpp"
#include "backend/plan/resources.hpp"
#include "tests/engine/fakes.hpp"

namespace cnocl::test {
namespace {

constexpr Settings small_unrolled{.intensity = 16, .unroll = 2};

struct MiningRig {
    MiningRig() { host.mine_for(5s); }

    [[nodiscard]] Statistics totals() { return engine.state.snapshot(); }
    [[nodiscard]] Settings in_use() { return engine.state.plans.get(job.algorithm)->streams.at(0).settings; }

    Clock::duration until_it_mines() {
        return host.mine_until([&, before = totals().hashes] { return totals().hashes > before; });
    }

    void check_no_nonce_is_lost() {
        const std::vector<Winner> found = host.finish();
        CHECK(found == true_winners(job, {0, host.next_nonce}, host.target));
    }

    /// XMRig must go on showing a rate, and one of at most a fifth of the usual, where a call takes half a second.
    void check_calls_are_slow_for(Clock::duration time) {
        host.mine_for(8s);
        host.call_times.clear();
        host.mine_for(time);
        REQUIRE_FALSE(host.call_times.empty());
        CHECK(std::ranges::min(host.call_times) >= 5s);
        CHECK(std::ranges::max(host.call_times) < 8s);
    }

    FakeEngine engine{{small_unrolled, small_unrolled}};
    Job job = tiny_job(1);
    FakeHost host{engine, job, 16};
};

TEST_CASE("a card that is gone for a minute or an hour mines again within 30 s of its return") {
    for (const Clock::duration absence : {Clock::duration{1min}, Clock::duration{71s}, Clock::duration{1h}}) {
        MiningRig rig;
        rig.engine.device.lost = true;
        rig.check_calls_are_slow_for(absence);
        CHECK(rig.totals().state == CardState::lost);
        CHECK(rig.engine.device.resets <= 8 + absence / 20s);
        CHECK(rig.engine.device.memory_held == 0);

        rig.engine.device.lost = false;
        CHECK(rig.until_it_mines() <= 30s);
        rig.host.step();
        CHECK(rig.totals().state == CardState::mining);
        CHECK(rig.in_use() == small_unrolled);
    }
}

TEST_CASE_FIXTURE(MiningRig, "a fault of a few seconds counts against neither kernel nor card, and loses no nonce") {
    for (int round = 0; round < 3; ++round) {
        engine.device.lost = true;
        host.mine_for(6s);
        CHECK(totals().state == CardState::recovering);
        engine.device.lost = false;
        host.mine_for(20s);
    }
    CHECK(in_use() == small_unrolled);
    check_no_nonce_is_lost();
}

TEST_CASE_FIXTURE(MiningRig, "wrong hashes lead to a plainer kernel only once they have outlasted ten seconds") {
    engine.device.is_wrong = [](const Job&, const Settings& settings) { return settings.unroll == 2; };
    host.mine_until([&] { return totals().errors > 0; });
    CHECK(host.mine_until([&] { return in_use() != small_unrolled; }) >= 10s);
    CHECK(totals().wrong_results == totals().errors);
}

TEST_CASE_FIXTURE(MiningRig, "a card that has worked is never given up, even if every kernel goes wrong for an hour") {
    engine.device.is_wrong = [](const Job&, const Settings&) { return true; };
    host.mine_for(1min);
    check_calls_are_slow_for(1h);
    CHECK(totals().state == CardState::lost);
    engine.device.is_wrong = [](const Job&, const Settings&) { return false; };
    CHECK(until_it_mines() <= 30s);
    host.mine_until([&] { return in_use() == small_unrolled; });
}

TEST_CASE("an algorithm that the card has never computed does fail the host's call") {
    FakeEngine engine{{small_unrolled}};
    engine.device.is_wrong = [](const Job&, const Settings&) { return true; };
    CHECK_THROWS_WITH(FakeHost(engine, tiny_job(1), 16).mine_for(1min), doctest::Contains("plainest kernel fails too"));
}

TEST_CASE_FIXTURE(MiningRig, "a fall-back steps up again, less often each time that fails, and stays up once it can") {
    engine.device.is_wrong = [](const Job&, const Settings& settings) { return settings.unroll == 2; };
    Clock::duration last_wait{};
    for (int attempt = 0; attempt < 4; ++attempt) {
        const std::uint64_t errors = totals().errors;
        host.mine_until([&] { return in_use() != small_unrolled; });
        if (attempt > 0) CHECK(totals().errors == errors + 1);
        const Clock::duration wait = host.mine_until([&] { return in_use() == small_unrolled; });
        CHECK(wait > last_wait * 3 / 2);
        last_wait = wait;
    }
    engine.device.is_wrong = [](const Job&, const Settings&) { return false; };
    const std::uint64_t checks = totals().checks;
    host.mine_for(5s);
    CHECK(totals().checks - checks >= Verifier::audits_after_wrong_hash);
    host.mine_for(1min);
    CHECK(in_use() == small_unrolled);
}

TEST_CASE_FIXTURE(MiningRig, "memory that another program took is taken back after it has gone") {
    engine.device.memory_limit = stream_bytes(job.algorithm, {.intensity = 24});
    engine.device.lost = true;
    host.mine_until([&] { return totals().errors > 0; });
    engine.device.lost = false;
    host.mine_for(2min);
    CHECK(in_use().intensity == 8);

    engine.device.memory_limit = UINT64_MAX;
    CHECK(host.mine_until([&] { return totals().memory_bytes == 2 * stream_bytes(job.algorithm, small_unrolled); }) <
          3min);
    check_no_nonce_is_lost();
}

TEST_CASE_FIXTURE(MiningRig, "after a hang the card mines again, and what was abandoned is freed") {
    const std::uint64_t held = engine.device.memory_held;
    engine.device.hung = true;
    host.mine_for(31s);
    check_calls_are_slow_for(10min);
    CHECK(engine.device.memory_held <= 3 * held);
    engine.device.hung = false;
    CHECK(until_it_mines() <= 30s);
    host.mine_for(2s);
    CHECK(engine.device.memory_held == held);
}

TEST_CASE_FIXTURE(MiningRig, "a hot card hashes nothing, and then goes on where it was") {
    engine.state.too_hot = true;
    const std::uint64_t before = totals().hashes;
    check_calls_are_slow_for(15s);
    CHECK(totals().state == CardState::cooling);
    CHECK(totals().hashes == before);
    engine.state.too_hot = false;
    CHECK(until_it_mines() <= 1s);
    check_no_nonce_is_lost();
}

TEST_CASE_FIXTURE(MiningRig, "a caller that cannot wait for ever hears of a card that does not cool") {
    engine.state.too_hot = true;
    CHECK_THROWS_WITH(engine.scan(engine.add_worker(job), {0, 16}), doctest::Contains("has not cooled down in 60 s"));
}

TEST_CASE_FIXTURE(MiningRig, "load_percent gives that share of the rate") {
    const auto hashes_at = [&](std::uint32_t percent) {
        Plan plan = plan_of({small_unrolled, small_unrolled});
        plan.limits.load_percent = percent;
        engine.state.plans.set(job.algorithm, plan);
        host.mine_for(20s);
        const std::uint64_t before = totals().hashes;
        host.mine_for(100s);
        return static_cast<double>(totals().hashes - before);
    };
    const double full = hashes_at(100);
    for (const std::uint32_t percent : {80, 50, 20}) {
        CHECK(100 * hashes_at(percent) / full == doctest::Approx(percent).epsilon(0.08));
    }
    check_no_nonce_is_lost();
}

TEST_CASE_FIXTURE(MiningRig, "a card that an edit turns off frees its memory, and mines again when it is turned on") {
    engine.state.plans.set_planner([](const Algorithm&) { return Plan{.summary = "turned off"}; });
    check_calls_are_slow_for(15s);
    CHECK(totals().state == CardState::idle);
    CHECK(engine.device.memory_held == 0);
    engine.state.plans.set_planner([](const Algorithm&) { return plan_of({small_unrolled}); });
    until_it_mines();
    check_no_nonce_is_lost();
}

TEST_CASE("the heat guard stops at one temperature, goes on at the other, and never waits for a sleeping sensor") {
    HeatGuard guard{"card"};
    Clock::time_point now{1h};
    const auto is_too_hot = [&](std::optional<double> celsius) { return guard.is_too_hot(celsius, {}, now += 5s); };
    CHECK_FALSE(is_too_hot(std::nullopt));
    CHECK_FALSE(is_too_hot(89));
    CHECK(is_too_hot(90));
    CHECK(is_too_hot(81));
    CHECK_FALSE(is_too_hot(80));
    CHECK(is_too_hot(95));
    for (int look = 0; look < 3; ++look) CHECK(is_too_hot(std::nullopt));
    CHECK_FALSE(is_too_hot(std::nullopt));
}

}  // namespace
}  // namespace cnocl::test
