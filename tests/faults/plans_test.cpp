// What the driver is asked for as sizes, algorithms and plans change.

#include <fmt/core.h>

#include "backend/engine/lower_plan.hpp"
#include "backend/engine/worker.hpp"
#include "support/files.hpp"
#include "tests/faults/scenario.hpp"
#include "tests/support/planned.hpp"
#include "tests/support/winners.hpp"

namespace cnocl::test {
namespace {

long programs_made() {
    return fault_layer_count("clCreateProgramWithSource") + fault_layer_count("clCreateProgramWithBinary");
}

TEST_CASE_FIXTURE(Scenario, "threads of intensity 2 and 128 use 130 scratchpads, in either order") {
    for (const auto& [first, second] : {std::pair{2, 128}, {128, 2}}) {
        constexpr auto thread = R"({{"device": 0, "intensity": {}, "worksize": 2, "deadline_ms": 600000}})";
        replace_file(folder / "config.json", fmt::format(R"({{"threads": [{}, {}]}})", fmt::format(thread, first),
                                                         fmt::format(thread, second)));
        const Miner miner;
        miner.check_mines(256);
        CHECK(miner.statistics().memory_bytes / cheap_job().algorithm.scratchpad_bytes == 130);
    }
}

TEST_CASE_FIXTURE(Scenario, "two algorithms take turns on one device, and after the first turn nothing is made again") {
    const Job other_job = seeded_job("cn-pico", 2);
    const std::vector<Winner> other_hashes = true_winners(other_job, {0, 16}, UINT64_MAX);
    const Miner miner;
    const Miner other;
    other.set_job(other_job);
    for (int turn = 0; turn < 3; ++turn) {
        play("");
        miner.check_mines(16);
        CHECK(other.scan(16).winners == other_hashes);
        const long made = programs_made() + fault_layer_count("clCreateBuffer") + fault_layer_count("clCreateContext") +
                          fault_layer_count("clCreateCommandQueue");
        CHECK((made == 0) == (turn > 0));
    }
}

TEST_CASE_FIXTURE(Scenario, "a new plan builds only the kernels that it changes, and an earlier plan none") {
    const auto engine = std::make_shared<Engine>(choose_cards().front(), OnFault::stop);
    Worker worker{engine};
    worker.set_job(cheap_job());
    const Plan first = *engine->plan(cheap_job().algorithm);
    Plan second = first;
    for (StreamPlan& stream : second.streams) stream.settings.unroll = 1;

    const auto programs_for = [&](const Plan& plan) {
        play("");
        engine->state()->plans->set_planner([plan](const Algorithm&) { return plan; });
        // The streams take turns, and each gets its buffers with its first batch.
        for (std::size_t scans = 0; scans < plan.streams.size();) {
            CHECK(scan_range(worker, {0, 16}, UINT64_MAX) == right_hashes(16));
            scans += engine->statistics().plan->streams == plan.streams ? 1 : 0;
        }
        return fault_layer_count("clBuildProgram");
    };
    CHECK(programs_for(first) >= 4);
    CHECK(programs_for(second) == 1);
    CHECK(programs_for(first) == 0);
    CHECK(fault_layer_count("clCreateBuffer") == 0);
}

TEST_CASE_FIXTURE(Scenario, "a step-down has the shape that a first plan would have in that memory") {
    play("", R"("navi21-rocm", "nvidia-gtx1650")");
    for (const opencl::Device& device : opencl::find_devices()) {
        for (const char* const name : {"cn/gpu", "cn/r", "cn-heavy/xhv"}) {
            for (const std::uint32_t mebibytes : {150U, 300U, 450U}) {
                INFO(label(device.description), " ", std::string{name}, " ", mebibytes);
                const Algorithm& algorithm = algorithm_named(name);
                Plan plan = make_plan(device.description, algorithm);
                // A step-down leaves a sixteenth of what the card has granted.
                REQUIRE(make_smaller(device.description, algorithm, (std::uint64_t{mebibytes} << 20U) / 15 * 16, plan));
                const ConfigEntry limit{.options = {{"max_memory_mib", mebibytes}}};
                const Plan first = make_plan(device.description, algorithm, {{limit}});
                CHECK(plan.streams.size() == first.streams.size());
                CHECK(plan.settings().front().intensity == first.settings().front().intensity);
                CHECK(plan.settings().front().worksize == first.settings().front().worksize);
            }
        }
    }
}

}  // namespace
}  // namespace cnocl::test
