// Checks without noise must hold exactly. Checks with noise count successes over many seeds, and set their bars so far
// below the usual count that a different random generator would pass too.

#include "autotune/search/search.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <utility>

#include "autotune/search/journal.hpp"
#include "tests/autotune/simulation.hpp"

namespace cnocl::autotune::test {
namespace {

const Space& wide_space() {
    static const Space space{big_card(), algorithm_named("cn/2"), plain, {}, big_card().global_mem};
    return space;
}

/// A card whose rate levels off at 16,896 hashes in flight, and whose power does not.
Trial saturating(const TrialRequest& request) {
    const double hashes = request.candidate.hashes();
    return {.hashes_per_s = 10000 * std::min(1.0, std::sqrt(hashes / 16896)), .watts = 100 + hashes / 50, .seconds = 3};
}

/// A real card's sweep, from a journal.
struct Recording {
    explicit Recording(const TuningRun& recorded) : run{recorded} {
        for (const Trial& trial : run.trials) {
            if (trial.stage != TrialStage::screen) continue;
            for (const Knob& knob : candidate_knobs()) pins[knob.key].push_back(trial.candidate.get(knob));
        }
        const Space space = space_from(run.baseline);
        for (const Trial& trial : run.trials) {
            if (trial.stage == TrialStage::screen) trials[space.identity(trial.candidate)] = trial;
        }
        candidates = space.all(SIZE_MAX);
        std::erase_if(candidates, [&](const Candidate& each) { return !trials.contains(space.identity(each)); });
        for (const auto& [identity, trial] : trials) best = std::max(best, score_of(trial, Objective::speed));
    }

    [[nodiscard]] Space space_from(const Candidate& baseline) const {
        return {run.device, algorithm_named(run.algo), baseline, pins, run.device.global_mem};
    }

    /// The winner's share of the best score, from a start of the seed's choosing, with 1% noise and this many trials.
    [[nodiscard]] double share_found(unsigned seed, double trial_count) const {
        const Space space = space_from(candidates.at(std::mt19937{seed}() % candidates.size()));
        const auto truth = [&](const TrialRequest& request) {
            const auto found = trials.find(space.identity(request.candidate));
            Trial trial = found == trials.end() ? Trial{.status = TrialStatus::timeout} : found->second;
            trial.seconds = 1;
            return trial;
        };
        const History history = searched(space, {trial_count}, truth, 0.01, seed);
        return score_of(trials.at(space.identity(winner_of(history))), Objective::speed) / best;
    }

    TuningRun run;
    Pins pins;
    std::map<std::string, Trial> trials;  ///< By identity.
    std::vector<Candidate> candidates;
    double best = 0;
};

}  // namespace

TEST_CASE("from any start, 60 trials come close to the best of a recorded sweep" * doctest::test_suite("slow")) {
    int recordings = 0;
    for (const auto& entry : std::filesystem::directory_iterator{CNOCL_SOURCE_DIR "/tests/autotune/sweeps"}) {
        const Recording recording{Journal{entry.path()}.read().at(0)};
        constexpr unsigned replays = 200;
        unsigned near = 0;
        double mean = 0;
        for (unsigned seed = 0; seed < replays; ++seed) {
            const double share = recording.share_found(seed, 60);
            near += share >= 0.975 ? 1 : 0;
            mean += share / replays;
        }
        MESSAGE(entry.path().stem().string(), ", ", recording.candidates.size(), " candidates: on average ", 100 * mean,
                "% of the best, and within 2.5% in ", near, " replays of ", replays);
        CHECK(mean >= 0.98);
        ++recordings;
    }
    CHECK(recordings > 0);
}

TEST_CASE("the search climbs until the rate levels off, and takes no more memory than that") {
    CHECK(winner_of(searched(wide_space(), {}, saturating)).hashes() == 16896);
}

TEST_CASE("a search never outlasts its budget, and keeps time for its finals") {
    for (const double seconds : {45, 60, 100, 240}) {
        const History history = searched(wide_space(), {seconds}, saturating);
        CHECK(history.spent_seconds() <= seconds);
        CHECK(winner_of(history) != plain);
    }
    CHECK(searched(wide_space(), {2}, saturating).trials().empty());
}

TEST_CASE("where all candidates are alike, noise seldom displaces the baseline" * doctest::test_suite("slow")) {
    const auto alike = [](const TrialRequest&) { return Trial{.hashes_per_s = 1e6, .seconds = 3}; };
    unsigned kept = 0;
    for (unsigned seed = 0; seed < 100; ++seed) {
        kept += winner_of(searched(wide_space(), {}, alike, 0.03, seed)) == plain ? 1 : 0;
    }
    MESSAGE("kept in ", kept, " of 100");
    CHECK(kept >= 85);
}

TEST_CASE("a slow card keeps no more hashes in flight than pay for what a new job drops") {
    const auto slow = [](const TrialRequest& request) {
        return Trial{.hashes_per_s = 1000 * std::pow(request.candidate.hashes() / 4224.0, 0.03), .seconds = 2};
    };
    CHECK(winner_of(searched(wide_space(), {}, slow)).hashes() <= plain.hashes());
}

TEST_CASE("a search that runs out of time is unfinished, and a few more runs finish it, however alike the candidates") {
    CHECK(outcome_of(searched(wide_space(), {12}, saturating)) == Outcome::unfinished);
    CHECK(outcome_of(searched(wide_space(), {3000}, saturating)) == Outcome::finished);
    const auto alike = [](const TrialRequest&) { return Trial{.hashes_per_s = 1e6, .seconds = 3}; };
    SimulatedMiner miner{[](const Candidate&) { return wide_space(); }, plain, {alike, 0.003, 0}};
    int runs = 1;
    while (runs < 20 && !miner.run()) ++runs;
    CHECK(runs < 20);
}

TEST_CASE("a lead from before the finals counts for nothing in them") {
    const auto truth = [](const TrialRequest& request) {
        const bool is_lucky = request.candidate != plain && request.stage == TrialStage::full;
        return Trial{.hashes_per_s = is_lucky ? 120000.0 : 100000.0, .seconds = 3};
    };
    const History history = searched(wide_space(), {}, truth);
    CHECK(history.leader() != plain);
    CHECK(winner_of(history) == plain);
}

TEST_CASE("efficiency gives up speed for less power") {
    // The card's hashes per joule peak at 5,000 hashes in flight.
    CHECK(winner_of(searched(wide_space(), {.objective = Objective::efficiency}, saturating)).hashes() <= 6336);
}

TEST_CASE("a baseline that never works gives way to settings that do") {
    const auto truth = [](const TrialRequest& request) {
        const bool fails = request.candidate.settings.aes_order == AesOrder::column;
        return fails ? Trial{.status = TrialStatus::build_failed, .seconds = 1} : saturating(request);
    };
    CHECK(winner_of(searched(wide_space(), {}, truth)).settings.aes_order == AesOrder::table);
}

TEST_CASE("a search that is resumed after any trial ends with as good a winner, within the same budget") {
    const History whole = searched(wide_space(), {120}, saturating);
    for (std::size_t kept = 1; kept < whole.trials().size(); kept += 3) {
        const History resumed = searched(wide_space(), {120}, saturating, 0, 0, std::span{whole.trials()}.first(kept));
        CHECK(winner_of(resumed) == winner_of(whole));
        CHECK(resumed.spent_seconds() <= 120);
    }
}

}  // namespace cnocl::autotune::test
