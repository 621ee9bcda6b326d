// A card that is left alone for months, under a host that never starts a failed thread again.

#include <doctest/doctest.h>

#include <algorithm>

#include "backend/plan/resources.hpp"
#include "tests/engine/fakes.hpp"

namespace cnocl::test {
namespace {

constexpr Settings small_unrolled{.intensity = 16, .unroll = 2};

struct MiningRig {
    MiningRig() { host.mine_for(5s); }

    [[nodiscard]] Statistics totals() const { return engine.totals(); }
    [[nodiscard]] CardState state() const { return engine.state.card.state(); }
    [[nodiscard]] Settings in_use() const { return engine.in_use(); }

    Clock::duration until_it_mines() {
        return host.mine_until([&, before = totals().hashes] { return totals().hashes > before; });
    }

    void check_no_nonce_is_lost() {
        const std::vector<Winner> found = host.finish();
        CHECK(found == true_winners(job, {0, host.next_nonce}, host.target));
    }

    /// XMRig must go on showing a rate, and a low one, where a call usually takes half a second. It must also be
    /// able to stop within 5 s.
    void check_calls_are_slow_for(Clock::duration time) {
        host.mine_for(8s);
        host.call_times.clear();
        host.mine_for(time);
        REQUIRE_FALSE(host.call_times.empty());
        CHECK(std::ranges::min(host.call_times) >= 3s);
        CHECK(std::ranges::max(host.call_times) < 4s);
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
        CHECK(rig.state() == CardState::lost);
        CHECK(rig.engine.device.resets <= 8 + absence / 20s);
        CHECK(rig.engine.device.memory_held == 0);

        rig.engine.device.lost = false;
        CHECK(rig.until_it_mines() <= 30s);
        rig.host.step();
        CHECK(rig.state() == CardState::working);
        CHECK(rig.in_use() == small_unrolled);
    }
}

TEST_CASE_FIXTURE(MiningRig, "a fault of a few seconds counts against neither kernel nor card, and loses no nonce") {
    for (int round = 0; round < 3; ++round) {
        engine.device.lost = true;
        host.mine_for(6s);
        CHECK(state() == CardState::recovering);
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
    CHECK(state() == CardState::lost);
    engine.device.is_wrong = [](const Job&, const Settings&) { return false; };
    CHECK(until_it_mines() <= 30s);
    host.mine_until([&] { return in_use() == small_unrolled; });
}

TEST_CASE("an algorithm that the card gets wrong fails at its first try from then on, and holds up no other") {
    FakeEngine engine{{small_unrolled}};
    engine.device.is_wrong = [](const Job& job, const Settings&) { return job.algorithm.name == "cn/2"; };
    const WorkQueue::WorkerId wrong = engine.add_worker(tiny_job(1, "cn/2"));
    const WorkQueue::WorkerId sound = engine.add_worker(tiny_job(1));
    engine.state.queue.post(wrong, {0, 16}, 0, WorkQueue::Wait::for_results);
    for (int scan = 0; scan < 8; ++scan) {
        const Clock::time_point start = engine.clock.now();
        CHECK(engine.scan(sound, {0, 16}).size() == 16);
        CHECK(engine.clock.now() - start < 3500ms);  // A batch takes a second, and the longest pause nearly seven.
    }
    CHECK_THROWS_WITH(engine.wait(wrong), doctest::Contains("plainest kernel fails too"));
    const std::uint64_t errors = engine.totals().errors;
    CHECK_THROWS_WITH(engine.scan(wrong, {0, 16}), doctest::Contains("plainest kernel fails too"));
    CHECK(engine.totals().errors == errors + 1);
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
    host.mine_until([&] { return in_use() != small_unrolled; });
    engine.device.is_wrong = [](const Job&, const Settings&) { return false; };
    host.mine_until([&] { return in_use() == small_unrolled; });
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
    CHECK(totals().is_lowered);
    CHECK(totals().memory_bytes <= engine.device.memory_limit);

    engine.device.memory_limit = UINT64_MAX;
    CHECK(host.mine_until([&] { return totals().memory_bytes == 2 * stream_bytes(job.algorithm, small_unrolled); }) <
          3min);
    check_no_nonce_is_lost();
}

TEST_CASE_FIXTURE(MiningRig, "after a hang the card mines again, and what was abandoned is freed") {
    const std::uint64_t held = engine.device.memory_held;
    engine.device.hung = true;
    host.mine_for(31s);
    CHECK(std::ranges::max(host.call_times) < 4s);
    check_calls_are_slow_for(10min);
    CHECK(engine.device.memory_held <= 3 * held);
    engine.device.hung = false;
    CHECK(until_it_mines() <= 30s);
    host.mine_for(2s);
    CHECK(engine.device.memory_held == held);
}

TEST_CASE_FIXTURE(MiningRig, "a hot card hashes nothing, and then goes on where it was") {
    engine.device.celsius = 95;
    const std::uint64_t before = totals().hashes;
    check_calls_are_slow_for(15s);
    CHECK(state() == CardState::cooling);
    CHECK(totals().hashes == before);
    engine.device.celsius = 80;
    CHECK(until_it_mines() <= 1s);
    check_no_nonce_is_lost();
}

TEST_CASE_FIXTURE(MiningRig, "a caller that cannot wait for ever hears of a card that does not cool") {
    engine.device.celsius = 95;
    CHECK_THROWS_WITH(engine.scan(engine.add_worker(job), {0, 16}), doctest::Contains("has not cooled down in 60 s"));
}

TEST_CASE_FIXTURE(MiningRig, "load_percent gives that share of the rate") {
    const auto hashes_at = [&](std::uint32_t percent) {
        Plan plan = plan_of({small_unrolled, small_unrolled});
        plan.limits.load_percent = percent;
        engine.set_plan(plan);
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
    engine.set_plan({.summary = "turned off"});
    check_calls_are_slow_for(15s);
    CHECK(state() == CardState::off);
    CHECK(engine.device.memory_held == 0);
    engine.set_plan(plan_of({small_unrolled}));
    until_it_mines();
    check_no_nonce_is_lost();
}

TEST_CASE_FIXTURE(MiningRig, "a pause frees the memory after a minute, even of a hot card, and loses no nonce") {
    for (const double celsius : {50, 95}) {
        engine.device.celsius = celsius;
        host.pause_for(55s);
        CHECK(engine.device.memory_held > 0);
        host.pause_for(61s);
        CHECK(engine.device.memory_held == 0);
        engine.device.celsius = 50;
        host.mine_for(20s);
        CHECK(engine.device.memory_held == 2 * stream_bytes(job.algorithm, small_unrolled));
    }
    check_no_nonce_is_lost();
}

TEST_CASE("while the driver compiles, calls return in time for XMRig to stop, and no nonce is lost") {
    FakeEngine engine{{small_unrolled, small_unrolled}};
    const Clock::time_point compiled_at = engine.clock.now() + 2min;
    engine.device.is_stuck = [&] { return engine.clock.now() < compiled_at; };
    FakeHost host{engine, tiny_job(1), 16};
    host.mine_for(3min);
    CHECK(std::ranges::max(host.call_times) < 4s);
    CHECK(host.call_times.back() < 1s);
    CHECK(host.finish() == true_winners(tiny_job(1), {0, host.next_nonce}, host.target));
}

TEST_CASE_FIXTURE(MiningRig, "a slow card's calls are not cut short, so that XMRig shows its true rate") {
    engine.device.batch_time = [](const Settings&) { return 12s; };
    host.mine_for(1min);
    const std::uint64_t hashed = totals().hashes;
    const std::uint32_t handed_over = host.next_nonce;
    host.mine_for(5min);
    CHECK(host.next_nonce - handed_over <= totals().hashes - hashed + 32);
}

TEST_CASE_FIXTURE(MiningRig, "an edit that does not fit one algorithm changes its limits, and all of the others") {
    const Job other = tiny_job(1, "cn/2");
    std::ignore = engine.state.plans->get(other.algorithm);
    const auto planner = [&](const Algorithm& algorithm) {
        if (algorithm == job.algorithm) throw Error{Status::bad_input, "too large"};
        return plan_of({{.intensity = 8}});
    };
    const auto limits = [](const Algorithm&) { return RunLimits{.stop_celsius = 45, .resume_celsius = 40}; };
    CHECK(engine.state.plans->set_planner(planner, limits).size() == 1);
    CHECK(engine.state.plans->get(other.algorithm)->hashes_in_flight() == 8);
    host.step();
    CHECK(state() == CardState::cooling);
    engine.device.celsius = 40;
    until_it_mines();
    CHECK(in_use() == small_unrolled);
}

TEST_CASE_FIXTURE(MiningRig, "editing a limit drains no stream") {
    Plan plan = plan_of({small_unrolled, small_unrolled});
    plan.limits = {.stop_celsius = 70, .resume_celsius = 60};
    engine.set_plan(plan);
    const std::size_t first = engine.device.starts.size();
    host.mine_for(5s);
    const std::vector<FakeDevice::Start>& starts = engine.device.starts;
    REQUIRE(starts.size() > first + 8);
    for (std::size_t i = first; i < starts.size(); ++i) CHECK(starts[i].at - starts[i - 1].at < 700ms);
    engine.device.celsius = 70;
    host.step();
    CHECK(state() == CardState::cooling);
}

TEST_CASE_FIXTURE(MiningRig, "the old plan mines at its full rate while an edit's kernels compile") {
    engine.device.build_time = 30s;
    const std::uint64_t before = totals().hashes;
    engine.set_plan(plan_of({{.intensity = 16, .unroll = 4}}));
    CHECK(host.mine_until([&] { return in_use().unroll == 4; }) >= 30s);
    CHECK(totals().hashes - before >= 29 * 32);
    check_no_nonce_is_lost();
}

TEST_CASE_FIXTURE(MiningRig, "a card's down time leaves out the host's own pauses, and ends with a finished batch") {
    engine.device.lost = true;
    host.mine_for(30s);
    host.pause_for(10min);
    host.mine_for(30s);
    CHECK(engine.state.watchdog.down_time() >= 59s);
    CHECK(engine.state.watchdog.down_time() <= 65s);
    engine.device.lost = false;
    until_it_mines();
    CHECK(engine.state.watchdog.down_time() == 0s);
}

TEST_CASE_FIXTURE(MiningRig, "a wrong hash that a worker finds is counted, and has the card tested anew") {
    const Statistics before = totals();
    engine.state.report_wrong_hash();
    host.step();
    CHECK(state() == CardState::recovering);
    host.mine_for(5s);
    CHECK(state() == CardState::working);
    CHECK(engine.device.resets == 1);
    CHECK(totals().wrong_results == 1);
    CHECK(totals().doubts == 1);
    CHECK(totals().checks - before.checks >= Verifier::audits_after_wrong_hash);
    check_no_nonce_is_lost();
}

TEST_CASE_FIXTURE(MiningRig, "a card whose sensor falls silent while it is too hot does not go back to full load") {
    const std::uint64_t before = totals().hashes;
    engine.device.celsius = 105;
    host.step();
    engine.device.celsius.reset();
    host.mine_for(500s);
    CHECK(totals().hashes > before);
    CHECK(totals().hashes - before < 500 * 32 / 4);
    engine.device.celsius = 50;
    host.mine_for(1min);
    CHECK(state() == CardState::working);
}

TEST_CASE_FIXTURE(MiningRig, "a card that has dropped off the bus and reports 511 C is lost, and not cooling") {
    engine.device.lost = true;
    engine.device.celsius = 511;
    host.mine_for(3min);
    CHECK(state() == CardState::lost);
}

TEST_CASE("a card that has cooled says so even if no work is left") {
    FakeEngine engine{{small_unrolled}};
    engine.device.celsius = 95;
    CHECK_THROWS(engine.scan(engine.add_worker(tiny_job(1)), {0, 16}));
    engine.device.celsius = 50;
    engine.step();
    CHECK(engine.state.card.state() != CardState::cooling);
}

}  // namespace
}  // namespace cnocl::test
