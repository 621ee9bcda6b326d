// The search on a card that other programs use too.

#include <doctest/doctest.h>

#include "tests/autotune/simulation.hpp"
#include "tests/mining_tuner/other_load.hpp"
#include "tests/support/rounds.hpp"

namespace cnocl::autotune::test {
namespace {

Space narrow_space(const Candidate& baseline) {
    return {big_card(), algorithm_named("cn/2"), baseline, pins_but(plain, {"unroll", "layout", "aes_order"}),
            big_card().global_mem};
}

/// A card on which unroll 4 gains this much and every other change loses 16%, of which `share_left` remains for each
/// trial in turn.
Truth busy_card(double gain, const std::function<double(const TrialRequest&, std::size_t trial)>& share_left) {
    return [=, trials = std::size_t{0}](const TrialRequest& request) mutable {
        Candidate rest = request.candidate;
        const bool gains = std::exchange(rest.settings.unroll, 1) == 4;
        const double rate = request.candidate == plain ? 1 : gains && rest == plain ? gain : 0.84;
        return Trial{.hashes_per_s = 1e6 * rate * share_left(request, trials++), .seconds = 3};
    };
}

/// Unroll 4 gets into the finals whatever it gains, and from their trial `start` on the card's speed is times `factor`.
History search_with_step(const Space& space, double gain, int start, double factor) {
    const auto share_left = [=, finals = 0](const TrialRequest& request, std::size_t /*trial*/) mutable {
        if (request.stage == TrialStage::final) return finals++ >= start ? factor : 1;
        return request.candidate.settings.unroll == 4 ? 1.2 / gain : 1;
    };
    return searched(space, {600}, busy_card(gain, share_left));
}

TEST_CASE("a game that starts or ends in the finals makes no slower candidate win, and no faster one lose") {
    const Space space = narrow_space(plain);
    for (int start = 0; start < 8; ++start) {
        for (const double factor : {0.5, 2.0}) {
            INFO("start ", start, ", factor ", factor);
            const History slower = search_with_step(space, 0.84, start, factor);
            CHECK(winner_of(slower) == plain);
            CHECK(outcome_of(slower) == Outcome::misled);
            const History faster = search_with_step(space, 1.1, start, factor);
            CHECK(faster.decide().winner.value().share == doctest::Approx(1.1));
            CHECK(outcome_of(faster) == Outcome::finished);
        }
    }
}

TEST_CASE("whichever trial a burst of other load spoils, the gain is found") {
    const Space space = narrow_space(plain);
    for (std::size_t spoiled = 0; spoiled < 40; ++spoiled) {
        const auto share_left = [&](const TrialRequest&, std::size_t trial) { return trial == spoiled ? 0.5 : 1; };
        INFO("trial ", spoiled);
        CHECK(winner_of(searched(space, {330}, busy_card(1.27, share_left))).settings.unroll == 4);
    }
}

TEST_CASE("a challenger whose trial timed out gets a second one, and no third") {
    for (const std::size_t timeouts : {1, 2}) {
        std::size_t tries = 0;
        const Truth card = busy_card(1.27, [](const TrialRequest&, std::size_t) { return 1; });
        const auto truth = [&](const TrialRequest& request) {
            const bool hangs = request.candidate.settings.unroll == 4 && tries++ < timeouts;
            return hangs ? Trial{.status = TrialStatus::timeout, .seconds = 3} : card(request);
        };
        CHECK(winner_of(searched(narrow_space(plain), {330}, truth)).settings.unroll == (timeouts == 1 ? 4 : 1));
    }
}

TEST_CASE("a card whose laps scatter by 5% still proves that it can be twice as fast") {
    const auto quiet = [](const TrialRequest&, std::size_t) { return 1; };
    for (unsigned seed = 0; seed < cnocl::test::rounds(20); ++seed) {
        INFO("seed ", seed);
        SimulatedMiner miner{narrow_space, plain, {busy_card(2, quiet), 0.05, seed}};
        miner.run();
        CHECK(miner.in_use.settings.unroll == 4);
    }
}

TEST_CASE("a search that is disturbed throughout is never finished") {
    const Space space = narrow_space(plain);
    for (unsigned seed = 0; seed < cnocl::test::rounds(10); ++seed) {
        std::mt19937 random{seed};
        const auto share_left = [&](const TrialRequest&, std::size_t) {
            return std::uniform_real_distribution{0.4, 1.0}(random);
        };
        INFO("seed ", seed);
        const History history = searched(space, {330}, busy_card(0.84, share_left));
        CHECK(outcome_of(history) != Outcome::finished);
        CHECK(winner_of(history) == plain);
    }
}

TEST_CASE("under steps, bursts and drift nothing slower is saved, and a gain of 10% is found once the card is quiet") {
    for (unsigned seed = 0; seed < cnocl::test::rounds(200); ++seed) {
        INFO("seed ", seed);
        std::mt19937 random{seed};
        const cnocl::test::OtherLoad load{random, std::uniform_real_distribution{0.0, 600.0}(random)};
        std::map<std::pair<std::string_view, std::uint32_t>, double> factors{{{"unroll", 2U << (seed % 2)}, 1.1}};
        const auto rate = [&](const Candidate& candidate) {
            double product = 1;
            for (const Knob& knob : candidate_knobs()) {
                if (candidate.get(knob) == plain.get(knob)) continue;
                const double loss = std::uniform_real_distribution{0.75, 0.97}(random);
                product *= factors.try_emplace({knob.key, candidate.get(knob)}, loss).first->second;
            }
            return product;
        };
        double now = 0;
        const auto truth = [&](const TrialRequest& request) {
            now += 3;
            return Trial{.hashes_per_s = 1e6 * rate(request.candidate) * load.share_left(now - 2, 2), .seconds = 3};
        };
        SimulatedMiner miner{narrow_space, plain, {truth, 0.01, seed}};
        bool is_finished = false;
        for (int run = 0; run < 10 && !is_finished; ++run) {
            const double before = rate(miner.in_use);
            is_finished = miner.run();
            CHECK(rate(miner.in_use) >= before);
        }
        CHECK(is_finished);
        CHECK(rate(miner.in_use) == 1.1);
    }
}

}  // namespace
}  // namespace cnocl::autotune::test
