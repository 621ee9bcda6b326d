#include <functional>
#include <map>
#include <set>
#include <thread>

#include "backend/engine/stream/compiled_heights.hpp"
#include "backend/engine/worker.hpp"
#include "support/files.hpp"
#include "tests/faults/live_things.hpp"
#include "tests/faults/scenario.hpp"
#include "tests/support/winners.hpp"

namespace cnocl::test {
namespace {

TEST_CASE_FIXTURE(Scenario, "1,000 open-and-close cycles leave nothing behind" * doctest::test_suite("slow")) {
    const auto cycles = [](int count) {
        for (int cycle = 0; cycle < count; ++cycle) {
            const Miner miner;
            if (cycle % 10 == 0) miner.check_mines(1);  // Loading the kernels is what takes the time.
        }
    };
    cycles(50);
    const std::map<std::string, long> before = live_things();
    const long heap = heap_kibibytes();
    cycles(1000);
    check_no_growth(before, 0);
    CHECK(fault_layer_count("contexts") == 0);
    CHECK(heap_kibibytes() - heap < 1024);
}

/// Mines `heights` heights and then some, until the background has built enough programs for a leak to show.
void check_heights_stay_flat(std::uint64_t heights, const Algorithm& algorithm,
                             const std::function<Hash(const Job&)>& hash) {
    // Each height's program becomes the interpreter, which is right too, and which PoCL compiles only once.
    play(R"({"call": "clCreateProgramWithSource", "effect": "cut", "text": "#define PROGRAM_STEPS"})");
    Job job{algorithm, cheap_job().with_nonce(0).blob};
    const auto mine_until = [&](std::uint64_t height, long builds) {
        while (++job.height < height || fault_layer_count("clBuildProgram") < builds) std::ignore = hash(job);
        CHECK(hash(job) == reference::hash(job));
    };
    mine_until(0, 24);
    const std::map<std::string, long> before = live_things();
    const long heap = heap_kibibytes();
    mine_until(heights, 36);
    // A build may or may not be under way, and the compiler's memory with it.
    check_no_growth(before, 2);
    CHECK(heap_kibibytes() - heap < 32768);
}

TEST_CASE_FIXTURE(Scenario,
                  "as cn/r's height rises, programs, threads and memory stay flat" * doctest::test_suite("slow")) {
    replace_file(folder / "config.json",
                 R"({"threads": [{"device": 0, "intensity": 1, "worksize": 1, "deadline_ms": 600000}]})");
    const Miner miner;
    check_heights_stay_flat(0, algorithm_named("cn/r"), [&](const Job& job) {
        miner.set_job(job);
        const Scan scan = miner.scan(1);
        REQUIRE(scan.message == "");
        return scan.winners.at(0).hash;
    });
}

// The library has no shrunken hashes, and 1,000 at full size would take minutes. So this drives its engine.
TEST_CASE("heights that are in use together compile once each") {
    std::mutex mutex;
    std::multiset<std::uint64_t> built;
    CompiledHeights heights{"the card", [&](std::uint64_t height) {
                                const std::scoped_lock lock{mutex};
                                built.insert(height);
                                return cl::Kernel{};
                            }};
    for (std::uint64_t share = 0; share < 400; ++share) {
        while (!heights.find(1000 * (share % 8))) std::this_thread::yield();
    }
    const std::scoped_lock lock{mutex};
    for (const std::uint64_t height : built) CHECK(built.count(height) == 1);
    CHECK(built.size() >= 8);
}

TEST_CASE_FIXTURE(Scenario, "programs, threads and memory stay flat over 1,000 heights" * doctest::test_suite("slow")) {
    Worker worker{std::make_shared<Engine>(choose_cards().front(), OnFault::stop)};
    check_heights_stay_flat(1000, algorithm_named("cn/r").shrunken(4096, 64), [&](const Job& job) {
        worker.set_job(job);
        return worker.hash();
    });
}

}  // namespace
}  // namespace cnocl::test
