#include <doctest/doctest.h>

#include <algorithm>
#include <random>

#include "backend/gpus/limits.hpp"
#include "backend/plan/resources.hpp"
#include "support/error.hpp"
#include "tests/autotune/fixtures.hpp"

namespace cnocl::autotune::test {
namespace {

using Values = std::vector<std::uint32_t>;

Space space_of(const opencl::Description& card, std::string_view algorithm, const Candidate& baseline = plain,
               const Pins& pins = {}) {
    return {card, algorithm_named(algorithm), baseline, pins, memory_budget(card)};
}

}  // namespace

TEST_CASE("every declared candidate value is in the space") {
    const Space space = space_of(big_card(), "cn/gpu");
    for (const Knob& knob : knobs()) {
        INFO(std::string{knob.key});
        const Values& values = space.axis(knob.key).values;
        for (const std::uint32_t value : knob.candidates) CHECK(std::count(values.begin(), values.end(), value) == 1);
    }
}

TEST_CASE("every knob has a group of its own, and every group is made of knobs") {
    const std::vector<Group> groups = space_of(big_card(), "cn/2").groups();
    for (const Knob& knob : candidate_knobs()) CHECK(std::ranges::count(groups, Group{knob.key}) == 1);
    for (const Group& group : groups) {
        for (const std::string_view key : group) CHECK(std::ranges::count(candidate_knobs(), key, &Knob::key) == 1);
    }
}

TEST_CASE("no series of moves leads to a candidate that does not fit, even from a set intensity") {
    opencl::Description small = big_card();
    small.compute_units = 20;
    small.global_mem = 2048 * mebibyte;
    small.max_alloc = 128 * mebibyte;
    small.local_mem = 32768;
    std::mt19937 random{1};
    for (const opencl::Description& card : {big_card(), small}) {
        for (const Algorithm& algorithm : algorithms()) {
            const Pins pins = random() % 2 == 0 ? Pins{} : Pins{{"intensity", {128}}};
            const Space space = space_of(card, algorithm.name, {{.intensity = 128}, 2}, pins);
            const std::vector<Group> groups = space.groups();
            Candidate at = space.baseline();
            for (int step = 0; step < 200; ++step) {
                at = space.moved(at, groups[random() % groups.size()], static_cast<int>(random() % 7) - 3).value_or(at);
                INFO(std::string{algorithm.name}, ": ", describe(at, space.baseline()));
                REQUIRE_FALSE(find_misfit(card, algorithm, at.settings));
                REQUIRE(space.bytes(at) <= memory_budget(card));
                REQUIRE(buffer_hashes(card, algorithm, at.settings).size() <= most_buffers);
                REQUIRE((at.settings.intensity > 0 && at.settings.intensity % at.settings.worksize == 0));
            }
        }
    }
}

TEST_CASE("more streams share the same hashes, unless the intensity is pinned") {
    CHECK(space_of(big_card(), "cn/2").moved(plain, {"streams"}, 2).value() == Candidate{{.intensity = 1056}, 4});
    const Space pinned = space_of(big_card(), "cn/2", plain, {{"intensity", {704}}});
    CHECK(pinned.moved(pinned.baseline(), {"streams"}, 2).value() == Candidate{{.intensity = 704}, 4});
}

TEST_CASE("pins move the baseline, other knobs give way, and impossible pins are refused") {
    const auto start = [](const Pins& pins) {
        return space_of(big_card(), "cn/2", {{.intensity = 2112, .lanes = 4}, 2}, pins).baseline();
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
    CHECK(space_of(big_card(), "cn/0", plain, pins).all(100).size() == 4);
    CHECK(space_of(big_card(), "cn/2", plain, pins).all(100).size() == 8);
    CHECK_THROWS_AS((void)space_of(big_card(), "cn/2").all(100), Error);
}

}  // namespace cnocl::autotune::test
