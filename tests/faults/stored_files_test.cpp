#include "support/files.hpp"
#include "support/os.hpp"
#include "support/process.hpp"
#include "tests/faults/scenario.hpp"

namespace cnocl::test {
namespace {

namespace fs = std::filesystem;
using doctest::Contains;

constexpr long programs = 4;

/// A scenario with an empty kernel cache. PoCL keeps its own where it is, so that it need not compile again.
class EmptyCache : public Scenario {
public:
    EmptyCache() {
        set_variable("POCL_CACHE_DIR", os::environment("POCL_CACHE_DIR").value_or(usual_ / "pocl/kcache"));
        set_variable("XDG_CACHE_HOME", folder / "cache");
    }
    ~EmptyCache() { set_variable("XDG_CACHE_HOME", usual_); }
    EmptyCache(const EmptyCache&) = delete;
    EmptyCache& operator=(const EmptyCache&) = delete;

    /// Mines, and checks how many binaries reached the driver and how many programs it compiled.
    static void check_start(long binaries, long sources, const std::string& faults = "",
                            const std::string& devices = two_tahitis) {
        play(faults, devices);
        Miner{}.check_mines(8);
        CHECK(fault_layer_count("clCreateProgramWithBinary") == binaries);
        CHECK(fault_layer_count("clCreateProgramWithSource") == sources);
    }

    const fs::path cache = folder / "cache/cnocl";

private:
    fs::path usual_ = os::cache_folder().parent_path();
};

TEST_CASE_FIXTURE(EmptyCache, "a damaged binary never reaches the driver, and is replaced") {
    check_start(0, programs);
    check_start(programs, 0);
    const std::vector<fs::path> files = files_in(cache);
    REQUIRE(files.size() == programs);
    std::string garbled = read_file(files[0], SIZE_MAX);
    garbled[garbled.size() - 100] ^= 1;
    replace_file(files[0], garbled);
    fs::resize_file(files[1], fs::file_size(files[1]) - 1);
    fs::copy_file(files[3], files[2], fs::copy_options::overwrite_existing);
    check_start(1, 3);
    check_start(programs, 0);
}

TEST_CASE_FIXTURE(EmptyCache, "another driver gets no stale binary, and one that refuses a binary gets the source") {
    check_start(0, programs);
    check_start(0, programs, "", R"({"like": "tahiti-catalyst", "compute_units": 1, "driver_version": "1800.8"})");
    check_start(programs, programs, R"({"call": "clCreateProgramWithBinary", "effect": "fail"})");
    check_start(programs, 1, R"({"call": "clBuildProgram", "effect": "fail", "code": -11, "times": 1})");
}

TEST_CASE_FIXTURE(EmptyCache, "mining goes on where the cache cannot be made or its files cannot be replaced") {
    SUBCASE("a file is in the folder's place") {
        replace_file(cache, "");
    }
    SUBCASE("folders are in the files' places") {  // Permissions would not stop root.
        check_start(0, programs);
        for (const fs::path& file : files_in(cache)) {
            fs::remove(file);
            fs::create_directories(file / "below");
        }
    }
    check_start(0, programs);
}

TEST_CASE("child: mine" * doctest::skip()) {
    const Scenario scenario;
    Miner{}.check_mines(8);
}

TEST_CASE_FIXTURE(EmptyCache, "two processes that fill the cache at once leave it sound") {
    os::Child first{os::own_executable(), {"--no-skip", "--test-case=child: mine"}};
    os::Child second{os::own_executable(), {"--no-skip", "--test-case=child: mine"}};
    for (os::Child* const child : {&first, &second}) {
        const std::optional<int> status = child->wait(std::chrono::minutes{10});
        CHECK_MESSAGE(status == 0, child->output());
    }
    CHECK(files_in(cache).size() == programs);
    check_start(programs, 0);
}

TEST_CASE_FIXTURE(Scenario, "tuned results that are damaged or too new give a warning, and are left as they are") {
    const fs::path file = folder / "cnocl/tuned.json";
    for (const auto& [text, cause] : {std::pair{R"({"version": 1, "resu)", "it is damaged"},
                                      {R"({"version": 999, "results": []})", "it is from a newer cnocl"}}) {
        replace_file(file, text);
        Miner{}.check_mines(8);
        CHECK(log() == Contains(cause));
        CHECK(read_file(file, SIZE_MAX) == text);
    }
}

}  // namespace
}  // namespace cnocl::test
