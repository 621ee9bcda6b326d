// Saved results are never lost.

#include <doctest/doctest.h>

#include <cstdlib>
#include <thread>

#include "autotune/children/saving.hpp"
#include "autotune/search/tuning_run.hpp"
#include "backend/plan/device_selection.hpp"
#include "tests/autotune/fixtures.hpp"

namespace cnocl::autotune::test {
namespace {

struct SavedResults {
    SavedResults() { REQUIRE(setenv("XDG_DATA_HOME", folder.path().c_str(), 1) == 0); }

    [[nodiscard]] Plan own_plan(const ConfigEntry& config = {}) const {
        const std::vector<TunedResult> tuned = load_tuned();
        return make_plan(big_card(), algorithm, {{config}, tuned});
    }

    /// What becomes of a run in whose finals `baseline` ran at this rate, and the finalist at `share` of it.
    [[nodiscard]] Summary after(const Plan& own, const Candidate& baseline, const Candidate& finalist, double rate,
                                double share = 1) const {
        Summary summary{{big_card(), algorithm, baseline, {}, own.tuning.memory_bytes}, {big_card()}};
        History history{summary.space, Objective::speed};
        for (int trial = 0; trial < 7; ++trial) {
            history.add({.stage = TrialStage::final,
                         .candidate = trial % 2 == 0 ? baseline : finalist,
                         .hashes_per_s = trial % 2 == 0 ? rate : share * rate});
        }
        summary.decision = history.decide();
        summary.outcome = outcome;
        summary.had_miner = had_miner;
        summary.saving = save_winner(own, summary, history, {});
        return summary;
    }

    Outcome outcome = Outcome::finished;
    bool had_miner = false;
    Scratch folder;
    Algorithm algorithm = algorithm_named("cn/2");
    Candidate other{{.intensity = 2112, .unroll = 2}, 2};
};

TEST_CASE_FIXTURE(SavedResults, "a run that never measured a faster saved result leaves it, and says so") {
    save_tuning(big_card(), algorithm, {4, values_of({.intensity = 7392, .lanes = 4}), 11000});
    const Summary slower = after(own_plan(), plain, other, 5000);
    CHECK(load_tuned().at(0).tuning.hashes_per_s == 11000);
    CHECK(summary_text(slower).find("not saved, since the saved result is faster") != std::string::npos);
    CHECK(summary_text(slower).find("the default stays") == std::string::npos);

    CHECK(after(own_plan(), plain, other, 12000).saving == Saving::saved);
    // Now the saved result is the baseline, which the next run measures afresh.
    CHECK(after(own_plan(), candidate_of(own_plan().streams), other, 9000).saving == Saving::saved);
    CHECK(load_tuned().at(0).tuning.hashes_per_s == 9000);
}

TEST_CASE_FIXTURE(SavedResults, "a winner has yet to race the profile, unless its run started from the profile") {
    const Plan own = own_plan();
    REQUIRE(after(own, candidate_of(own.streams), other, 5000).saving == Saving::saved);
    CHECK(load_tuned().at(0).tuning.raced == Raced::won);
    REQUIRE(after(own, plain, other, 5000).saving == Saving::saved);
    CHECK(load_tuned().at(0).tuning.raced == Raced::not_yet);
}

TEST_CASE_FIXTURE(SavedResults, "a winner that was found under a limit serves only cards with that limit") {
    const ConfigEntry limit{.options = {{"max_memory_mib", 10000}}};
    REQUIRE(after(own_plan(limit), plain, other, 5000).saving == Saving::saved);
    CHECK(own_plan(limit).tuning.result.has_value());
    CHECK_FALSE(own_plan().tuning.result.has_value());
}

TEST_CASE_FIXTURE(SavedResults,
                  "a run that is unfinished or had a miner beside it saves only a gain, and tuning goes on") {
    SUBCASE("unfinished") {
        outcome = Outcome::unfinished;
    }
    SUBCASE("beside a miner") {
        had_miner = true;
    }
    const Summary draw = after(own_plan(), plain, other, 5000);
    CHECK(summary_text(draw).find("is not finished") != std::string::npos);
    CHECK(load_tuned().empty());

    CHECK(after(own_plan(), plain, other, 5000, 1.1).saving == Saving::saved);
    CHECK(candidate_of(own_plan().streams).settings.unroll == 2);
    CHECK(own_plan().tuning.is_needed);
}

TEST_CASE_FIXTURE(SavedResults, "tuners that run at once lose no result, and share no journal") {
    {
        std::vector<std::jthread> tuners;
        for (const Algorithm& each : algorithms()) {
            tuners.emplace_back([&each] { save_tuning(big_card(), each, {2, values_of(plain.settings), 1}); });
        }
    }
    CHECK(load_tuned().size() == algorithms().size());

    auto first = Journal{big_card(), algorithm}.try_lock();
    REQUIRE(first != nullptr);
    CHECK(Journal{big_card(), algorithm}.try_lock() == nullptr);
    first.reset();
    CHECK(Journal{big_card(), algorithm}.try_lock() != nullptr);
}

TEST_CASE_FIXTURE(SavedResults, "a run on a card whose config sets values leaves a twin's faster result") {
    save_tuning(big_card(), algorithm, {4, values_of({.intensity = 7392, .lanes = 4}), 11000});
    const Plan own = own_plan({.values = {{"intensity", 2112}}});
    CHECK(after(own, candidate_of(own.streams), other, 5000).saving == Saving::faster_exists);
    CHECK(load_tuned().at(0).tuning.hashes_per_s == 11000);
}

}  // namespace
}  // namespace cnocl::autotune::test
