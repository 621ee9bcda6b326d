// Cards that the first plan suits badly. They are played from other miners' reports, and not measured.

#include <doctest/doctest.h>

#include "autotune/search/tuning_run.hpp"
#include "tests/autotune/simulation.hpp"
#include "tests/support/rounds.hpp"

namespace cnocl::autotune::test {
namespace {

opencl::Description geforce(std::uint32_t units, std::uint64_t gibibytes) {
    opencl::Description card = big_card();
    card.compute_units = units;
    card.global_mem = gibibytes << 30U;
    card.max_alloc = card.global_mem / 4;
    card.nv_compute_capability = 75;
    return card;
}

/// The rate of cn/r while this many hashes run at once. It levels off, and is at 63% with `knee` for each compute unit.
double levelling_rate(const opencl::Description& card, double hashes, double knee) {
    return 45.0 * card.compute_units * (1 - std::exp(-hashes / card.compute_units / knee));
}

/// Tunes the card from its first plan, with every knob open and 1% noise. A trial takes a second and two and a half
/// rounds. `rate_of` gives what the sizes do, and each other change costs 3%.
void check_search_finds_best(const opencl::Description& card, const std::function<double(const Candidate&)>& rate_of) {
    const Algorithm& algorithm = algorithm_named("cn/r");
    const Plan plan = make_plan(card, algorithm);
    const Candidate first = candidate_of(plan.streams);
    const auto trial_of = [&](const Candidate& candidate) {
        double rate = rate_of(candidate);
        for (const Knob& knob : knobs())
            rate *= knob.key == "intensity" || candidate.get(knob) == first.get(knob) ? 1 : 0.97;
        return Trial{.candidate = candidate, .hashes_per_s = rate, .seconds = 1 + 2.5 * candidate.hashes() / rate};
    };
    const auto score = [&](const Candidate& candidate) { return score_of(trial_of(candidate), Objective::speed); };

    double best = 0;
    const Space sizes{card, algorithm, first, pins_but(first, {"streams", "intensity"}), plan.tuning.memory_bytes};
    for (const Candidate& candidate : sizes.all()) best = std::max(best, score(candidate));
    REQUIRE(score(first) < 0.8 * best);

    for (unsigned seed = 0; seed < cnocl::test::rounds(10); ++seed) {
        SimulatedMiner miner{[&](const Candidate& baseline) {
                                 return Space{card, algorithm, baseline, {}, plan.tuning.memory_bytes};
                             },
                             first,
                             {[&](const TrialRequest& request) { return trial_of(request.candidate); }, 0.01, seed}};
        INFO("seed ", seed);
        bool is_finished = miner.run();
        CHECK(score(miner.in_use) >= 0.8 * best);
        for (int run = 0; run < 40 && !is_finished; ++run) is_finished = miner.run();
        CHECK(is_finished);
        CHECK(score(miner.in_use) >= 0.98 * best);
    }
}

TEST_CASE("the search comes within 2% of the best on a card whose queues take turns") {
    const opencl::Description card = geforce(14, 4);
    check_search_finds_best(
        card, [&](const Candidate& candidate) { return levelling_rate(card, candidate.settings.intensity, 40); });
}

TEST_CASE("the search comes within 2% of the best on a card that runs at half speed above a third of its memory") {
    for (const opencl::Description& card : {geforce(14, 4), geforce(20, 8)}) {
        for (const double knee : {16, 40}) {
            INFO(card.compute_units, " units, knee ", knee);
            check_search_finds_best(card, [&](const Candidate& candidate) {
                const bool is_slow =
                    candidate.hashes() > card.global_mem / 3 / algorithm_named("cn/r").scratchpad_bytes;
                return levelling_rate(card, candidate.hashes(), knee) / (is_slow ? 2 : 1);
            });
        }
    }
}

}  // namespace
}  // namespace cnocl::autotune::test
