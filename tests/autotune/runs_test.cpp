// Which run a journal goes on with.

#include <doctest/doctest.h>

#include "autotune/search/tuning_run.hpp"
#include "tests/autotune/simulation.hpp"

namespace cnocl::autotune::test {
namespace {

struct Runs {
    [[nodiscard]] static Space space_from(const Candidate& baseline) {
        return {big_card(), algorithm_named("cn/2"), baseline, {}, big_card().global_mem};
    }

    TuningRun open(const std::string& flags, const Candidate& baseline = plain, bool resume = true) const {
        return open_run(space_from(baseline), journal, setup_of(big_card(), flags, {}), resume);
    }

    void add(const Candidate& candidate, double rate) const {
        journal.add({.stage = TrialStage::full, .candidate = candidate, .hashes_per_s = rate, .seconds = 3});
    }

    Scratch folder;
    Journal journal{folder / "journal.jsonl"};
    Candidate other{{.intensity = 2112, .unroll = 2}, 2};
};

TEST_CASE_FIXTURE(Runs, "runs with different limits or baselines take turns at one journal, and each resumes") {
    for (std::size_t turn = 0; turn < 3; ++turn) {
        CHECK(open(", max_memory_mib 2048").trials.size() == turn);
        add(plain, 1);
        CHECK(open("").trials.size() == turn);
        add(plain, 2);
        CHECK(open("", other).trials.size() == turn);
        add(other, 3);
    }
    CHECK(journal.read().size() == 3);
    CHECK(open("").trials.back().hashes_per_s == 2);
}

TEST_CASE_FIXTURE(Runs, "a run that was closed, or passed over for a fresh one, is never resumed") {
    open("");
    add(plain, 1);
    CHECK(open("", plain, false).trials.empty());
    add(plain, 2);
    journal.mark(TuningRun::State::closed);
    CHECK(open("").trials.empty());
}

TEST_CASE_FIXTURE(Runs, "an unfinished search goes on with its leader, its faults and a new budget") {
    open("");
    add(plain, 1e6);
    add(other, 2e6);
    add(plain, 1e6);
    const Candidate hanging{{.intensity = 2112, .unroll = 8}, 2};
    for (int fault = 0; fault < 2; ++fault) journal.add({TrialStage::full, hanging, TrialStatus::failed});
    journal.mark(TuningRun::State::unfinished);
    for (int interruptions = 0; interruptions < 2; ++interruptions) {
        open("");
        const Space space = space_from(plain);
        const History history = read_history(space, journal, Objective::speed);
        CHECK(history.leader() == other);
        CHECK(history.is_ruled_out(hanging));
        CHECK(history.spent_seconds() == 0);
    }
}

TEST_CASE_FIXTURE(Runs, "a run that 0.3.0 left open begins afresh, and its faults still count") {
    journal.begin({big_card(), "cn/2", "driver 1.0, kernels " + kernels_fingerprint(), plain});
    add(plain, 1e6);
    for (int fault = 0; fault < 2; ++fault) journal.add({TrialStage::full, other, TrialStatus::wrong});
    CHECK(open("").trials.empty());
    CHECK(read_history(space_from(plain), journal, Objective::speed).is_ruled_out(other));
    CHECK(journal.read().front().trials.size() == 3);
}

}  // namespace
}  // namespace cnocl::autotune::test
