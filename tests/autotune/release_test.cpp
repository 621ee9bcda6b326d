// The files in tests/samples/release-* are exactly as those releases wrote them, by `cnocl config import`, `cnocl
// autotune` and tuning while mining. Users have such files, so never edit or regenerate them.

#include <doctest/doctest.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "autotune/search/journal.hpp"
#include "backend/config/config_file.hpp"
#include "backend/plan/device_selection.hpp"
#include "support/files.hpp"
#include "tests/support/scratch.hpp"

namespace cnocl::autotune::test {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> release_folders() {
    const fs::path samples = CNOCL_SOURCE_DIR "/tests/samples";
    return {samples / "release-0.1.0", samples / "release-0.2.0", samples / "release-0.3.0"};
}

fs::path journal_in(const fs::path& folder) {
    const std::vector<fs::path> files = cnocl::test::files_in(folder);
    const auto found = std::ranges::find(files, ".jsonl", &fs::path::extension);
    REQUIRE(found != files.end());
    return *found;
}

std::string text_of(const fs::path& file) {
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

/// Compares the runs with the journal's own lines.
void check_whole_journal(const fs::path& file, const std::vector<TuningRun>& runs) {
    const std::string text = text_of(file);
    std::vector<Json> heads;
    std::vector<Json> trials;
    for (const TuningRun& run : runs) {
        heads.push_back({{"version", 1},
                         {"algo", run.algo},
                         {"setup", run.setup},
                         {"default", candidate_to_json(run.baseline)},
                         {"device", description_to_json(run.device)}});
        for (const Trial& trial : run.trials) trials.push_back(trial_to_json(trial));
        CHECK(run.state == TuningRun::State::closed);
    }
    std::size_t head = 0;
    std::size_t trial = 0;
    for (const std::string_view line : split_words(text, "\n")) {
        const Json stored = Json::parse(line);
        if (stored.contains("version")) check_nothing_lost(stored, heads.at(head++));
        if (stored.contains("stage")) check_nothing_lost(stored, trials.at(trial++));
    }
    CHECK(head == heads.size());
    CHECK(trial == trials.size());
}

TEST_CASE("each release's config opens whole") {
    for (const fs::path& folder : release_folders()) {
        const fs::path file = folder / "config.json";
        INFO(file.string());
        check_nothing_lost(Json::parse(text_of(file)), Json::parse(config_text(load_config(file))));
    }
}

TEST_CASE("each release's journal opens whole, and is looked for under its name") {
    for (const fs::path& folder : release_folders()) {
        const fs::path file = journal_in(folder);
        INFO(file.string());
        const std::vector<TuningRun> runs = Journal{file}.read();
        check_whole_journal(file, runs);
        CHECK(Journal{runs.at(0).device, algorithm_named(runs.at(0).algo)}.file().filename() == file.filename());
    }
}

TEST_CASE("each release's tuned result opens whole, is in its device's plan, and has yet to race the profile") {
    for (const fs::path& folder : release_folders()) {
        INFO(folder.string());
        const std::string text = text_of(folder / "tuned.json");
        std::vector<std::string> warnings;
        const std::vector<TunedResult> results = parse_tuned(text, warnings);
        CHECK(warnings.empty());
        REQUIRE(results.size() == 1);

        const Json stored = Json::parse(text).at("results").at(0);
        CHECK(results[0].tuning.hashes_per_s == stored.at("hashes_per_s").get<double>());
        CHECK(results[0].driver_version == stored.at("driver_version").get<std::string>());
        CHECK(results[0].kernels == stored.at("kernels").get<std::string>());

        const opencl::Description device = Journal{journal_in(folder)}.read().at(0).device;
        const Plan plan = make_planner(device, {{}, results})(algorithm_named("cn/upx2"));
        REQUIRE(plan.streams.size() == stored.at("streams").get<std::size_t>());
        check_nothing_lost(stored.at("settings"), settings_to_json(plan.streams[0].settings));
        for (const auto& item : stored.at("settings").items())
            CHECK(plan.streams[0].origin(item.key()) == Origin::tuned);
        CHECK_FALSE(plan.tuning.is_needed);
        CHECK(plan.tuning.untuned == make_plan(device, algorithm_named("cn/upx2")).streams);
    }
}

}  // namespace
}  // namespace cnocl::autotune::test
