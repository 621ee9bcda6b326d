// Saved results are never lost.

#include <doctest/doctest.h>

#include <cstdlib>
#include <thread>

#include "autotune/output/summary.hpp"
#include "autotune/search/tuning_run.hpp"
#include "backend/plan/tuned.hpp"
#include "tests/autotune/fixtures.hpp"

namespace cnocl::autotune::test {
namespace {

struct SavedResults {
    SavedResults() { REQUIRE(setenv("XDG_DATA_HOME", folder.path().c_str(), 1) == 0); }

    /// What becomes of a run in which only these candidates ran, each at this rate.
    [[nodiscard]] Summary after(const std::vector<Candidate>& candidates, double rate) const {
        Summary summary{space, {big_card()}};
        for (int round = 0; round < 3; ++round) {
            for (const Candidate& each : candidates) {
                summary.trials.push_back({.stage = TrialStage::final, .candidate = each, .hashes_per_s = rate});
            }
        }
        summary.decision = decide(space, summary.trials, Objective::speed);
        summary.saving = save_winner(space, summary.trials, summary.decision.winner.value(), {});
        return summary;
    }

    Scratch folder;
    Algorithm algorithm = algorithm_named("cn/2");
    Space space{big_card(), algorithm, plain};
    Candidate other{{.intensity = 2112, .unroll = 2}, 2};
};

TEST_CASE_FIXTURE(SavedResults, "a run that never measured a faster saved result leaves it, and says so") {
    save_tuning(big_card(), algorithm, {4, values_of({.intensity = 7392, .lanes = 4}), 11000});
    const Summary slower = after({plain, other}, 5000);
    CHECK(load_tuned().at(0).tuning.hashes_per_s == 11000);
    CHECK(summary_text(slower).find("not saved, since the saved result is faster") != std::string::npos);
    CHECK(summary_text(slower).find("the default stays") == std::string::npos);

    CHECK(after({plain, other}, 12000).saving == Saving::saved);
    // Now the saved result is the default, which the next run measures afresh.
    CHECK(after({plain, other}, 9000).saving == Saving::saved);
    CHECK(load_tuned().at(0).tuning.hashes_per_s == 9000);
}

TEST_CASE_FIXTURE(SavedResults, "a run with time for nothing but the default saves nothing, and says so") {
    CHECK(headline(after({plain}, 5000)).find("time to measure only the default") != std::string::npos);
    CHECK(load_tuned().empty());
}

TEST_CASE_FIXTURE(SavedResults, "a resumed run tries again what failed while another program held the memory") {
    const Journal journal{big_card(), algorithm};
    std::ignore = open_run(space, journal, "setup", true);
    for (const TrialStatus status :
         {TrialStatus::out_of_memory, TrialStatus::ok, TrialStatus::failed, TrialStatus::wrong}) {
        journal.add({.candidate = other, .status = status});
    }
    const std::vector<Trial> kept = open_run(space, journal, "setup", true).trials;
    REQUIRE(kept.size() == 2);
    CHECK(kept[0].status == TrialStatus::ok);
    CHECK(kept[1].status == TrialStatus::wrong);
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

}  // namespace
}  // namespace cnocl::autotune::test
