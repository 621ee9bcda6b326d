#include "backend/engine/card_state.hpp"

#include <doctest/doctest.h>

#include "tests/engine/fakes.hpp"

namespace cnocl::test {
namespace {

TEST_CASE("a card goes through every state, and says why whenever it is down") {
    using enum CardState;
    const Plan plan = plan_of({{.intensity = 16}});
    FakeEngine engine{plan.settings()};
    FakeHost host{engine, tiny_job(1), 16};
    const CardStateMachine& card = engine.state.card;
    const auto check_becomes = [&](CardState next, std::string_view word, std::string_view problem = "") {
        host.mine_until([&, before = card.state()] { return card.state() != before; });
        CHECK(card.state() == next);
        CHECK(status_word(next, false) == word);
        CHECK(card.problem().empty() == problem.empty());
        CHECK(card.problem().find(problem) != std::string::npos);
    };
    CHECK(card.state() == starting);
    check_becomes(working, "mining");

    engine.device.celsius = 90;
    check_becomes(cooling, "cooling", "is at 90 C");
    engine.device.celsius = 80;
    check_becomes(starting, "starting");
    check_becomes(working, "mining");

    engine.set_plan({.summary = "turned off"});
    check_becomes(off, "idle", "turned off");
    engine.set_plan(plan);
    check_becomes(starting, "starting");
    check_becomes(working, "mining");

    engine.device.lost = true;
    check_becomes(recovering, "recovering", "is gone");
    check_becomes(lost, "lost", "check its power");
    engine.device.lost = false;
    check_becomes(working, "mining");

    engine.device.hung = true;
    check_becomes(hung, "lost", "stopped answering");
    engine.device.hung = false;
    check_becomes(recovering, "recovering", "stopped answering");
    check_becomes(working, "mining");

    std::ignore = host.finish();
    for (int step = 0; step < 100; ++step) engine.step();
    CHECK(card.state() == resting);
    check_becomes(starting, "starting");
}

TEST_CASE("nothing but the end of its cause brings a card out of cooling, off or hung") {
    using enum CardEvent;
    for (const CardState state : {CardState::cooling, CardState::off, CardState::hung}) {
        for (const CardEvent event : {work_came, work_ran_out, batch_finished, fault, given_up}) {
            CHECK_FALSE(next_state(state, event));
        }
    }
    CHECK_FALSE(next_state(CardState::off, cooled));
    CHECK_FALSE(next_state(CardState::cooling, turned_on));
}

TEST_CASE("the core's default limit is the lower of 90 and the driver's mark, and the config's goes before both") {
    const auto lowest_too_hot = [](std::optional<double> mark, const RunLimits& limits) {
        const auto readings = std::make_shared<RecentReadings>();
        HeatGuard guard{small_card(), readings};
        for (int celsius = 1;; ++celsius) {
            readings->add({.has_thermometer = true, .celsius = {celsius}, .critical_celsius = {mark}}, Clock::now());
            if (guard.find_heat(limits, Clock::now(), true)) return celsius;
        }
    };
    CHECK(lowest_too_hot(85, {}) == 85);
    CHECK(lowest_too_hot(100, {}) == 90);
    CHECK(lowest_too_hot(0, {}) == 90);
    CHECK(lowest_too_hot(std::nullopt, {}) == 90);
    CHECK(lowest_too_hot(85, {.stop_celsius = 88}) == 88);
}

TEST_CASE("the heat guard stops at one temperature, goes on at the other, and never waits for a sleeping sensor") {
    const auto readings = std::make_shared<RecentReadings>();
    HeatGuard guard{small_card(), readings};
    Clock::time_point now{1h};
    const auto is_too_hot = [&](std::optional<double> celsius) {
        readings->add({.has_thermometer = true, .celsius = {celsius}}, now += 5s);
        return guard.find_heat({}, now, true).has_value();
    };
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
