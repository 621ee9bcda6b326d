// What the engine asks of drivers that complete, time or queue launches in their own ways.

#include "tests/faults/drivers.hpp"

#include "backend/engine/worker.hpp"
#include "backend/measure/benchmark.hpp"
#include "tests/faults/scenario.hpp"

namespace cnocl::test {
namespace {

TEST_CASE_FIXTURE(Scenario, "no launch shares a flush, and no look at one blocks, on any played driver") {
    for (const PlayedDriver& driver : played_drivers) {
        INFO(std::string{driver.name});
        const BenchmarkResult result = benchmark(play_driver(driver, 40, 10), tiny_algorithm(), {});
        CHECK(result.totals.seconds[Phase::cn1] > 0);
        CHECK(fault_layer_count("busy us") > 0);
        CHECK(fault_layer_count("shared flushes") == 0);
        CHECK(fault_layer_count("blocked looks") == 0);
    }
}

TEST_CASE_FIXTURE(Scenario, "each kernel, of cn/r's heights too, is created on the thread that built it" *
                                doctest::test_suite("slow")) {
    // Each height's program becomes the interpreter, which PoCL compiles only once.
    play(R"({"call": "clCreateProgramWithSource", "effect": "cut", "text": "#define PROGRAM_STEPS"})");
    Job job = sample_job(algorithm_named("cn/r").shrunken(4096, 64));
    const auto engine = std::make_shared<Engine>(choose_cards().front(), OnFault::stop);
    Worker worker{engine, Recheck::on};
    worker.set_job(job);
    while (!engine->statistics().verified) std::ignore = worker.hash();
    CHECK(fault_layer_count("clBuildProgram") > 4);
    CHECK(fault_layer_count("kernels created elsewhere") == 0);
}

}  // namespace
}  // namespace cnocl::test
