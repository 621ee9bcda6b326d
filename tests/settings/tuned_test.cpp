#include <nlohmann/json.hpp>

#include "backend/config/json.hpp"
#include "backend/gpus/limits.hpp"
#include "backend/plan/device_selection.hpp"
#include "support/files.hpp"
#include "tests/settings/samples.hpp"
#include "tests/support/scratch.hpp"

namespace cnocl::test {
namespace {

/// A Tahiti, a result for it, and a file that does not exist yet.
struct TunedRig {
    [[nodiscard]] Plan plan(const opencl::Description& card, const Config& config = {}) const {
        return make_planner(card, {config, load_tuned(file)})(algorithm);
    }
    [[nodiscard]] bool is_tuned(const opencl::Description& card) const {
        return plan(card).streams.front().origin("intensity") == Origin::tuned;
    }
    [[nodiscard]] std::string text() const { return read_file(file, mebibyte); }

    Scratch folder;
    std::filesystem::path file = folder / "cnocl/tuned.json";
    opencl::Description device = sample_device("tahiti-catalyst");
    Algorithm algorithm = algorithm_named("cn/r");
    Settings settings{.intensity = 432, .worksize = 16, .aes_order = AesOrder::table, .unroll = 4};
    Tuning tuning{.streams = 3, .values = values_of(settings), .hashes_per_s = 500};
};

TEST_CASE_FIXTURE(TunedRig, "a tuned result is used as it was saved, and the config goes before it") {
    CHECK_FALSE(is_tuned(device));
    save_tuning(device, algorithm, tuning, file);
    REQUIRE(plan(device).streams.size() == 3);
    CHECK(plan(device).streams.back().settings == settings);
    CHECK(plan(device).notes.empty());
    check_mentions(plan(device).summary, {"3 streams of intensity 432", "tuned"});

    const StreamPlan mixed = plan(device, config_with(R"({"device": 0, "worksize": 32})")).streams.at(2);
    CHECK(mixed.settings.intensity == 416);
    CHECK(mixed.settings.unroll == 4);
    CHECK(mixed.origin("worksize") == Origin::config);
    CHECK(mixed.origin("unroll") == Origin::tuned);
}

TEST_CASE_FIXTURE(TunedRig, "a tuned result follows the chip to another driver, with a hint, but not to another card") {
    save_tuning(device, algorithm, tuning, file);
    opencl::Description other = device;
    other.device_name = "AMD Radeon HD 7900 Series (radeonsi, tahiti, LLVM 18.1.1, DRM 3.57, 6.8.10)";
    other.driver_version = "24.3.0";
    other.global_mem = 3072 * mebibyte;
    other.pci = "0000:09:00.0";
    CHECK(is_tuned(other));
    check_mentions(joined(plan(other).notes), {"another driver", "cnocl autotune --algo cn/r"});
    other.global_mem *= 2;
    CHECK_FALSE(is_tuned(other));
    other = device;
    other.compute_units = 28;
    CHECK_FALSE(is_tuned(other));
    CHECK_FALSE(find_tuning(load_tuned(file), device, algorithm_named("cn/2")).has_value());
}

TEST_CASE_FIXTURE(TunedRig, "a Polaris card keeps its tuned result under ROCm's name for it") {
    device.device_name = "Ellesmere";
    device.board_name = "Radeon RX 580 Series";
    save_tuning(device, algorithm, tuning, file);
    device.device_name = "gfx803";
    CHECK(is_tuned(device));
}

TEST_CASE_FIXTURE(TunedRig, "a tuned result that no longer fits gives way, and one that is too large is lowered") {
    save_tuning(device, algorithm, tuning, file);
    opencl::Description less_memory = device;
    less_memory.global_mem = 2700 * mebibyte;
    opencl::Description smaller_groups = device;
    smaller_groups.max_work_group_size = 32;
    CHECK_FALSE(is_tuned(smaller_groups));
    check_mentions(joined(plan(smaller_groups).notes), {"no longer fits"});
    CHECK(is_tuned(less_memory));
    check_mentions(joined(plan(less_memory).notes), {"tuned intensity is lowered"});
}

TEST_CASE_FIXTURE(TunedRig, "a file of the first format opens, and saving keeps all that it does not replace") {
    replace_file(file, R"json({"version": 1, "owner": "shed", "results": [7,
        {"chip": "tahiti", "compute_units": 32, "memory_mib": 3013, "algo": "cn/r", "streams": 1, "remark": "cool",
         "settings": {"intensity": 64, "layout": "contiguous", "future": 1},
         "driver_version": "1642.5 (VM)", "kernels": "0"}]})json");
    const Plan old = plan(device);
    CHECK(old.streams.at(0).settings.intensity == 64);
    CHECK(old.streams.at(0).settings.layout == Layout::contiguous);
    CHECK(old.streams.at(0).origin("cn2_key_first") == Origin::profile);
    check_mentions(joined(old.notes), {"another version of the kernels"});

    save_tuning(device, algorithm_named("cn/2"), tuning, file);
    save_tuning(device, algorithm, tuning, file);
    const Json saved = Json::parse(text());
    CHECK(saved["owner"] == "shed");
    REQUIRE(saved["results"].size() == 3);
    CHECK(saved["results"][0] == 7);
    CHECK(saved["results"][1]["remark"] == "cool");
    CHECK(plan(device).streams.size() == 3);
}

TEST_CASE_FIXTURE(TunedRig, "a file that was edited by hand opens in any letter case, and is updated in place") {
    replace_file(file,
                 "\xEF\xBB\xBF"
                 R"json({"Version": 1, "RESULTS": [ // From the other rig.
        {"Chip": "Tahiti", "Compute_Units": 32, "Memory_MiB": 3013, "Algo": "CN/R", "Streams": 1,
         "Settings": {"Intensity": 64, "LAYOUT": "Chunked", "Regenerate": TRUE,},},]})json");
    CHECK(plan(device).streams.at(0).settings.intensity == 64);
    CHECK(plan(device).streams.at(0).settings.layout == Layout::chunked);
    save_tuning(device, algorithm, tuning, file);
    REQUIRE(load_tuned(file).size() == 1);
    CHECK(plan(device).streams.size() == 3);
}

TEST_CASE_FIXTURE(TunedRig, "a damaged or newer file gives a warning and stays intact") {
    save_tuning(device, algorithm, tuning, file);
    Json newer = Json::parse(text());
    newer["version"] = 2;
    Json wide = Json::parse(text());
    wide["results"] = std::vector(2049, Json::object());
    for (const std::string& content :
         {text().substr(0, 99), newer.dump(), wide.dump(), std::string{}, std::string(99999, '[')}) {
        replace_file(file, content);
        std::vector<std::string> warnings;
        CHECK(parse_tuned(content, warnings).empty());
        check_mentions(joined(warnings), {content == newer.dump() ? "newer" : "damaged"});
        CHECK_FALSE(is_tuned(device));
        check_mentions(refusal([&] { save_tuning(device, algorithm, tuning, file); }, Status::file_failed),
                       {"left as it is"});
        CHECK(text() == content);
    }
}

}  // namespace
}  // namespace cnocl::test
