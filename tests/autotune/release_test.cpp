// The files in tests/samples/release-0.1.0 are exactly as that release wrote them, by `cnocl config import` and
// `cnocl autotune`. Users have such files, so never edit or regenerate them.

#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "autotune/search/journal.hpp"
#include "backend/config/config_file.hpp"
#include "backend/plan/device_selection.hpp"
#include "support/files.hpp"

namespace cnocl::autotune::test {
namespace {

const std::filesystem::path release_folder = CNOCL_SOURCE_DIR "/tests/samples/release-0.1.0";
const std::filesystem::path release_journal = release_folder / "haswell-amd-epyc-2cu-22054mib-cn-upx2.jsonl";

std::string text_of(const std::filesystem::path& file) {
    return read_file(file, most_document_bytes);
}

/// Every value of `stored` must be at the same place in `read`, which may also have fields that were added later.
void check_nothing_lost(const Json& stored, const Json& read) {
    const Json values = stored.flatten();
    for (const auto& item : values.items()) {
        INFO(item.key());
        CHECK(read.at(Json::json_pointer{item.key()}) == item.value());
    }
}

TEST_CASE("the first release's config opens whole") {
    const std::filesystem::path file = release_folder / "config.json";
    check_nothing_lost(Json::parse(text_of(file)), Json::parse(config_text(load_config(file))));
}

TEST_CASE("the first release's journal opens whole, and is looked for under its name") {
    const std::string text = text_of(release_journal);
    const std::vector<std::string_view> lines = split_words(text, "\n");
    const std::vector<TuningRun> runs = Journal{release_journal}.read();
    REQUIRE(runs.size() == 1);
    const TuningRun& run = runs.front();
    check_nothing_lost(Json::parse(lines.front()), {{"version", 1},
                                                    {"algo", run.algo},
                                                    {"setup", run.setup},
                                                    {"default", candidate_to_json(run.usual)},
                                                    {"device", description_to_json(run.device)}});
    REQUIRE(run.trials.size() == lines.size() - 3);  // The first line begins the run, and the last two end it.
    for (std::size_t i = 0; i < run.trials.size(); ++i) {
        check_nothing_lost(Json::parse(lines[i + 1]), trial_to_json(run.trials[i]));
    }
    CHECK(run.state == TuningRun::State::closed);
    CHECK(Journal{run.device, algorithm_named(run.algo)}.file().filename() == release_journal.filename());
}

TEST_CASE("the first release's tuned result opens whole, and its device's plan uses it") {
    const std::string text = text_of(release_folder / "tuned.json");
    std::vector<std::string> warnings;
    const std::vector<TunedResult> results = parse_tuned(text, warnings);
    CHECK(warnings.empty());
    REQUIRE(results.size() == 1);

    const Json stored = Json::parse(text).at("results").at(0);
    CHECK(results[0].tuning.hashes_per_s == stored.at("hashes_per_s").get<double>());
    CHECK(results[0].driver_version == stored.at("driver_version").get<std::string>());
    CHECK(results[0].kernels == stored.at("kernels").get<std::string>());

    const opencl::Description device = Journal{release_journal}.read().at(0).device;
    const Plan plan = make_planner(device, {}, results)(algorithm_named("cn/upx2"));
    REQUIRE(plan.streams.size() == stored.at("streams").get<std::size_t>());
    check_nothing_lost(stored.at("settings"), settings_to_json(plan.streams[0].settings));
    for (const auto& item : stored.at("settings").items()) CHECK(plan.streams[0].origin(item.key()) == Origin::tuned);
}

}  // namespace
}  // namespace cnocl::autotune::test
