#include <doctest/doctest.h>

#include <algorithm>

#include "backend/gpus/limits.hpp"
#include "backend/plan/resources.hpp"
#include "support/error.hpp"
#include "tests/autotune/fixtures.hpp"

namespace cnocl::autotune::test {
namespace {

using Values = std::vector<std::uint32_t>;

Trial final_run(const Candidate& candidate, double rate, TrialStatus status = TrialStatus::ok) {
    return {.stage = TrialStage::final, .candidate = candidate, .status = status, .hashes_per_s = rate};
}

/// The winner where each candidate ran three times: at its rate, and `noise` above and below.
Candidate winner_of(const std::vector<std::pair<Candidate, double>>& rates, double noise,
                    std::vector<Trial> trials = {}) {
    for (const auto& [candidate, rate] : rates) {
        for (const double error : {-noise, 0.0, noise}) trials.push_back(final_run(candidate, rate + error));
    }
    const Space space{big_card(), algorithm_named("cn/2"), plain};
    return decide(space, trials, Objective::speed).winner.value().candidate;
}

constexpr Candidate unrolled{{.intensity = 2112, .unroll = 4}, 2};
constexpr Candidate unrolled_large{{.intensity = 4224, .unroll = 4}, 2};

}  // namespace

TEST_CASE("every declared candidate value is in the space") {
    // Between them, these two use every feature.
    const Candidate usual{{.intensity = 2112, .vendor_paths = true}, 2};
    const Space nvidia{big_card(), algorithm_named("cn/gpu"), usual};
    opencl::Description rdna3 = big_card();
    rdna3.device_name = "gfx1100";
    rdna3.nv_compute_capability = 0;
    const Space amd{rdna3, algorithm_named("cn/gpu"), usual};
    CHECK(nvidia.axis("register_tuples").values.size() == 1);
    for (const Knob& knob : knobs()) {
        INFO(std::string{knob.key});
        const Space& space = knob.key == "register_tuples" ? amd : nvidia;
        const Values& values = space.axis(knob.key).values;
        for (const std::uint32_t value : knob.candidates) CHECK(std::count(values.begin(), values.end(), value) == 1);
    }
}

TEST_CASE("no series of changes leads to a candidate that does not fit") {
    opencl::Description small = big_card();
    small.compute_units = 20;
    small.global_mem = 2048 * mebibyte;
    small.max_alloc = 128 * mebibyte;
    small.local_mem = 32768;
    std::mt19937 random{1};
    for (const opencl::Description& card : {big_card(), small}) {
        for (const Algorithm& algorithm : algorithms()) {
            const Space space{card, algorithm, {{.intensity = 64}, 2}};
            Candidate at = space.start();
            for (int step = 0; step < 200; ++step) {
                const Axis& axis = space.axes()[random() % space.axes().size()];
                at = space.with(at, axis, axis.values[random() % axis.values.size()]).value_or(at);
                INFO(std::string{algorithm.name}, ": ", describe(at, space.start()));
                REQUIRE_FALSE(find_misfit(card, algorithm, at.settings));
                REQUIRE(space.bytes(at) <= memory_budget(card));
                REQUIRE(buffer_hashes(card, algorithm, at.settings).size() <= most_buffers);
                REQUIRE((at.settings.intensity > 0 && at.settings.intensity % at.settings.worksize == 0));
            }
        }
    }
}

TEST_CASE("more streams share the same hashes, unless the intensity is pinned") {
    const Space free{big_card(), algorithm_named("cn/2"), plain};
    CHECK(free.with(plain, free.axis("streams"), 4).value() == Candidate{{.intensity = 1056}, 4});
    const Space pinned{big_card(), algorithm_named("cn/2"), plain, {{"intensity", {704}}}};
    CHECK(pinned.with(pinned.start(), pinned.axis("streams"), 4).value() == Candidate{{.intensity = 704}, 4});
}

TEST_CASE("pins move the default, other knobs give way, and impossible pins are refused") {
    const auto start = [](const Pins& pins) {
        return Space{big_card(), algorithm_named("cn/2"), {{.intensity = 2112, .lanes = 4}, 2}, pins}.start();
    };
    CHECK(start({{"unroll", {8, 4}}}) == Candidate{{.intensity = 2112, .unroll = 4, .lanes = 4}, 2});
    CHECK(start({{"worksize", {128}}}) == Candidate{{.intensity = 2048, .worksize = 128, .lanes = 2}, 2});
    CHECK(start({{"intensity", {4}}}).settings.worksize == 4);
    CHECK_THROWS_WITH_AS(start({{"worksize", {128}}, {"lanes", {4}}}), doctest::Contains("at most 64"), Error);
    CHECK_THROWS_WITH_AS(start({{"intensity", {100000}}}), doctest::Contains("MiB"), Error);
}

TEST_CASE("a sweep holds settings with equal defines once") {
    Pins pins;
    for (const Knob& knob : candidate_knobs()) pins[knob.key] = {plain.get(knob)};
    pins["layout"] = {0, 1, 2};
    pins["chunk_bytes"] = {16, 64};
    pins["lanes"] = {1, 4};
    CHECK(Space{big_card(), algorithm_named("cn/0"), plain, pins}.all(100).size() == 4);
    CHECK(Space{big_card(), algorithm_named("cn/2"), plain, pins}.all(100).size() == 8);
    CHECK_THROWS_AS((void)Space(big_card(), algorithm_named("cn/2"), plain).all(100), Error);
}

TEST_CASE("spreads and their comparison") {
    const Spread spread = spread_of(std::vector<double>{2, 4, 4, 4, 5, 5, 7, 9});
    CHECK(spread.mean == doctest::Approx(5));
    CHECK(spread.deviation == doctest::Approx(2.13809));
    // With three runs each and a deviation of 10, the line lies at 3.75 * 10 * sqrt(2 / 3) = 30.6.
    CHECK(beats({3, 1031, 10}, {3, 1000, 10}));
    CHECK_FALSE(beats({3, 1030, 10}, {3, 1000, 10}));
    CHECK_FALSE(beats({9, 1004, 0}, {9, 1000, 0}));
    CHECK_FALSE(beats({1, 2000, 0}, {9, 1000, 1}));
}

TEST_CASE("the default stays unless it is beaten beyond noise") {
    CHECK(winner_of({{plain, 1000}, {unrolled, 1020}}, 1) == unrolled);
    CHECK(winner_of({{plain, 1000}, {unrolled, 1020}}, 20) == plain);
    CHECK(winner_of({{plain, 1000}, {unrolled, 900}}, 1) == plain);
}

TEST_CASE("among equals the least memory wins") {
    CHECK(winner_of({{plain, 100000}, {unrolled, 120000}, {unrolled_large, 120300}}, 500) == unrolled);
    CHECK(winner_of({{plain, 100000}, {unrolled, 120000}, {unrolled_large, 123000}}, 500) == unrolled_large);
}

TEST_CASE("one wrong hash rules out the kernels at every size, and a crash that size alone") {
    const std::vector<std::pair<Candidate, double>> rates{{plain, 1000}, {unrolled, 1500}, {unrolled_large, 2000}};
    CHECK(winner_of(rates, 1, {final_run(unrolled, 0, TrialStatus::wrong)}) == plain);
    CHECK(winner_of(rates, 1, {final_run(unrolled_large, 0, TrialStatus::crashed)}) == unrolled);
    CHECK(winner_of({{plain, 1000}, {unrolled, 500}}, 1, {final_run(plain, 0, TrialStatus::wrong)}) == unrolled);
}

}  // namespace cnocl::autotune::test
