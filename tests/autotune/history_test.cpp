#include <doctest/doctest.h>

#include "tests/autotune/fixtures.hpp"

namespace cnocl::autotune::test {
namespace {

constexpr Candidate unrolled{{.intensity = 2112, .unroll = 4}, 2};
constexpr Candidate unrolled_large{{.intensity = 4224, .unroll = 4}, 2};

struct Trials {
    /// Three pairs in the finals, of which the candidate's trials are at its rate, and `noise` above and below.
    void add_finals(const Candidate& candidate, double rate, double noise = 1) {
        history.add({.stage = TrialStage::final, .candidate = plain, .hashes_per_s = 10000});
        for (const double error : {-noise, noise, 0.0}) {
            history.add({.stage = TrialStage::final, .candidate = candidate, .hashes_per_s = rate + error});
            history.add({.stage = TrialStage::final, .candidate = plain, .hashes_per_s = 10000});
        }
    }

    void add_faults(const Candidate& candidate, TrialStatus status, int count) {
        for (int i = 0; i < count; ++i) history.add({TrialStage::full, candidate, status});
    }

    [[nodiscard]] Candidate winner() const { return history.decide().winner.value().candidate; }

    Space space{big_card(), algorithm_named("cn/2"), plain, {}, big_card().global_mem};
    History history{space, Objective::speed};
};

TEST_CASE("the baseline stays unless it is beaten beyond noise") {
    const auto winner = [](double rate, double noise) {
        Trials trials;
        trials.add_finals(unrolled, rate, noise);
        return trials.winner();
    };
    CHECK(winner(10300, 10) == unrolled);
    CHECK(winner(10300, 300) == plain);
    CHECK(winner(10040, 0) == plain);
    CHECK(winner(9000, 10) == plain);
}

TEST_CASE("a lap counts only between two of the leader's that show an undisturbed card") {
    const auto share_after = [](const std::vector<double>& before, double after) {
        Race race{{.most_between = 1, .least_to_win = 1}, "leader"};
        for (const double score : before) race.add("leader", score);
        race.add("challenger", 90);
        race.add("leader", after);
        return race.share("challenger");
    };
    CHECK(share_after({101}, 99) == doctest::Approx(0.9).epsilon(0.001));
    CHECK(share_after({40}, 36) > 2);  // So small a disturbance cannot explain so large a lead.
    CHECK(share_after({100}, 70) == 0);
    CHECK(share_after({70}, 100) == 0);
    CHECK(share_after({100, 60}, 60) == 0);
    CHECK(share_after({100, 60, 60, 60, 60, 60, 60, 60}, 60) == 1.5);  // The card has become slower for good.
}

TEST_CASE_FIXTURE(Trials, "one fault earns a second try, and two rule out the kernels at every size") {
    add_finals(unrolled, 15000);
    add_faults(unrolled_large, TrialStatus::wrong, 1);
    CHECK_FALSE(history.is_ruled_out(unrolled_large));
    CHECK(winner() == unrolled);
    add_faults(unrolled_large, TrialStatus::crashed, 1);
    CHECK(history.is_ruled_out(unrolled_large));
    CHECK(winner() == plain);
}

TEST_CASE_FIXTURE(Trials, "refused memory rules out that much of it, and no smaller size") {
    add_faults(unrolled_large, TrialStatus::out_of_memory, 2);
    CHECK(history.is_ruled_out({{.intensity = 2112}, 4}));
    CHECK_FALSE(history.is_ruled_out(unrolled));
}

TEST_CASE_FIXTURE(Trials, "no fault rules out the baseline, at its own size or another, or lets a slower one win") {
    add_faults({{.intensity = 4224}, 2}, TrialStatus::wrong, 2);
    add_faults(plain, TrialStatus::wrong, 2);
    add_finals(unrolled, 2100);
    CHECK_FALSE(history.is_ruled_out(plain));
    CHECK(winner() == plain);
}

TEST_CASE_FIXTURE(Trials, "a leader that is ruled out gives the lead back") {
    for (const Candidate& candidate : {plain, unrolled, plain}) {
        history.add(
            {.stage = TrialStage::full, .candidate = candidate, .hashes_per_s = candidate == plain ? 1e4 : 2e4});
    }
    CHECK(history.leader() == unrolled);
    add_faults(unrolled, TrialStatus::wrong, 2);
    CHECK(history.leader() == plain);
}

}  // namespace
}  // namespace cnocl::autotune::test
