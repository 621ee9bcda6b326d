#include "autotune/children/config_values.hpp"

#include <doctest/doctest.h>

#include "autotune/search/tuning_run.hpp"
#include "backend/config/config_file.hpp"
#include "tests/autotune/simulation.hpp"

namespace cnocl::autotune::test {
namespace {

Config config_of(const std::string& text) {
    return parse_config({text, "config.json"});
}

Candidate planned_by(const Config& config) {
    const Algorithm& algorithm = algorithm_named("cn/2");
    return candidate_of(make_plan(big_card(), algorithm, {entries_for(config, big_card(), algorithm)}).streams);
}

std::vector<std::string> to_delete_for(const Config& config, const Candidate& winner) {
    return lines_to_delete(config, std::vector{big_card()}, algorithm_named("cn/2"), winner);
}

TEST_CASE("once the named lines are deleted, the card runs the profile that raced, with the config's limits") {
    const Config before = config_of(R"({"threads": [
        {"device": 0, "algo": "cn/*", "intensity": 64},
        {"device": 0, "algo": "cn/2", "intensity": 640, "worksize": 16, "launch_ms": 10},
        {"device": 0, "algo": "cn/2", "intensity": 640, "worksize": 16, "launch_ms": 10},
        {"device": 1, "algo": "cn/2", "intensity": 384}], "devices": [
        {"device": "all", "max_memory_mib": 9000, "unroll": 2},
        {"device": 0, "algo": "cn/r", "unroll": 4},
        {"device": 0,
         "unroll": 8}]})");
    const Config after = config_of(R"({"threads": [
        {"device": 0, "algo": "cn/*", "intensity": 64},
        {"device": 0, "algo": "cn/2", "launch_ms": 10},
        {"device": 1, "algo": "cn/2", "intensity": 384}], "devices": [
        {"device": "all", "max_memory_mib": 9000},
        {"device": 0, "algo": "cn/r", "unroll": 4},
        {"device": 0}]})");
    const Candidate profile = overridden_profile(before, big_card(), algorithm_named("cn/2")).value();
    CHECK(to_delete_for(before, profile) == std::vector<std::string>{R"(line 3: "intensity", "worksize")",
                                                                     "line 4: the whole entry", R"(line 6: "unroll")",
                                                                     R"(line 9: "unroll")"});
    CHECK(planned_by(after) == profile);
    CHECK_FALSE(overridden_profile(after, big_card(), algorithm_named("cn/2")).has_value());
}

TEST_CASE("a config that is not in the winner's way stays as it is") {
    const Config config = config_of(R"({"devices": [{"device": 0, "streams": 3, "unroll": 2}]})");
    Candidate winner = planned_by(config);
    winner.settings.worksize = 32;
    CHECK(to_delete_for(config, winner).empty());
    winner.streams = 2;
    CHECK(to_delete_for(config, winner) == std::vector<std::string>{R"(line 1: "streams", "unroll")"});
}

TEST_CASE("the profile wins its race although no step from the config's values leads to it") {
    const Config config = config_of(R"({"threads": [{"device": 0, "intensity": 640, "layout": "chunked"}]})");
    const Candidate imported = planned_by(config);
    const std::optional<Candidate> profile = overridden_profile(config, big_card(), algorithm_named("cn/2"));
    const auto truth = [&](const TrialRequest& request) {
        const double share = request.candidate == profile ? 1.2 : request.candidate == imported ? 1 : 0.9;
        return Trial{.hashes_per_s = 1e6 * share, .seconds = 3};
    };
    const Space space{big_card(), algorithm_named("cn/2"), imported, {}, big_card().global_mem, profile};
    CHECK(winner_of(searched(space, {}, truth)) == profile);
}

}  // namespace
}  // namespace cnocl::autotune::test
