// The plans of NVIDIA's cards, of which only the H100 was measured.

#include <fmt/core.h>

#include "backend/plan/resources.hpp"
#include "tests/settings/samples.hpp"

namespace cnocl::test {
namespace {

opencl::Description geforce(std::uint32_t capability, std::uint32_t units, std::uint64_t memory_mib) {
    opencl::Description device = sample_device("nvidia-gtx1650");
    device.nv_compute_capability = capability;
    device.compute_units = units;
    device.global_mem = memory_mib * mebibyte;
    device.max_alloc = device.global_mem / 4;
    return device;
}

std::uint64_t planned_mib(const opencl::Description& device, std::string_view algo) {
    return plan_bytes(algorithm_named(algo), make_plan(device, algorithm_named(algo))) / mebibyte;
}

std::uint64_t groups_in(const Plan& plan) {
    std::uint64_t groups = 0;
    for (const Settings& settings : plan.settings()) groups += settings.intensity / settings.worksize;
    return groups;
}

TEST_CASE("the H100 gets the plans that were measured, whether or not its free memory is known") {
    const auto measured = [](const Algorithm& algorithm) {
        if (algorithm.name == "cn/gpu") return "2 streams of intensity 8448, worksize 64";
        if (algorithm.name == "cn/upx2") return "2 streams of intensity 33792, worksize 16";
        if (algorithm.family() == "cn-pico") return "4 streams of intensity 8448, worksize 64";
        return algorithm.family() == "cn-heavy" ? "4 streams of intensity 4936, worksize 8"
                                                : "4 streams of intensity 7392, worksize 8";
    };
    opencl::Description device = sample_device("nvidia-h100");
    for (const Algorithm& algorithm : algorithms()) {
        INFO(std::string{algorithm.name});
        device.free_mem = 0;
        const Plan plan = make_plan(device, algorithm);
        CHECK(fmt::format("{}, worksize {}", describe_sizes(plan), plan.settings().at(0).worksize) ==
              measured(algorithm));
        // An idle card, and one on which other programs have a context or two.
        for (const std::uint64_t taken_mib : {0U, 600U, 1500U}) {
            device.free_mem = device.global_mem - taken_mib * mebibyte;
            CHECK((make_plan(device, algorithm).streams == plan.streams));
            CHECK((make_plan(device, algorithm).tuning == plan.tuning));
        }
    }
}

TEST_CASE("an older GeForce starts with the memory that serves it, and tuning or a config may take more") {
    const opencl::Description gtx970 = geforce(52, 13, 4096);
    for (const auto& [device, most_mib] : {std::pair{gtx970, 2048U},
                                           {geforce(50, 3, 4096), 2048U},
                                           {geforce(61, 14, 6144), 2048U},
                                           {geforce(61, 15, 8192), 4096U},
                                           {geforce(61, 20, 8192), 4096U}}) {
        CHECK(planned_mib(device, "cn/r") <= most_mib);
        CHECK(planned_mib(device, "cn-heavy/0") <= most_mib);
        CHECK(planned_mib(device, "cn-heavy/0") >= most_mib / 8 * 7);
    }
    CHECK(planned_mib(gtx970, "cn/gpu") > 3000);
    CHECK(planned_mib(geforce(61, 28, 11264), "cn/r") > 9000);
    CHECK(planned_mib(geforce(75, 14, 4096), "cn/r") > 3000);

    const Algorithm& algorithm = algorithm_named("cn/r");
    CHECK(make_plan(gtx970, algorithm).tuning.memory_bytes == 3584 * mebibyte);
    const std::array tuned{TunedResult{tuned_key(gtx970, algorithm), {.streams = 4, .values = {{"intensity", 416}}}}};
    CHECK(intensities(make_plan(gtx970, algorithm, {.tuned = tuned})) == std::vector<std::uint32_t>(4, 416));
    CHECK(intensities(plan_with(gtx970, "cn/r", R"({"device": 0, "intensity": 1600})")).at(0) == 1600);
}

TEST_CASE("no plan has more work-groups than NVIDIA's compute units hold") {
    // By NVIDIA's occupancy calculator, for work-groups with 4 KiB of tables.
    const std::map<std::uint32_t, std::uint32_t> held{{35, 12}, {50, 16}, {52, 24}, {60, 16}, {61, 24},  {70, 24},
                                                      {75, 16}, {80, 32}, {86, 16}, {89, 20}, {120, 20}, {90, 32}};
    opencl::Description device = geforce(0, 0, 0);
    std::mt19937_64 random{36};
    for (const auto& [capability, groups] : held) {
        device.nv_compute_capability = capability;
        CHECK(resident_groups(device, 4096) == groups);
        for (const Algorithm& algorithm : algorithms()) {
            device.compute_units = static_cast<std::uint32_t>(2 + random() % 100);
            device.global_mem = (2 + random() % 23) * 1024 * mebibyte;
            device.max_alloc = device.global_mem / 4;
            const Plan plan = make_plan(device, algorithm);
            CHECK_MESSAGE(groups_in(plan) <= std::uint64_t{groups} * device.compute_units, plan.summary);
        }
    }
}

TEST_CASE("work-groups are widened without giving up hashes, and values from a config stand") {
    const opencl::Description rtx3060 = geforce(86, 28, 12288);
    const Plan plan = make_plan(rtx3060, algorithm_named("cn-lite/1"));
    CHECK(plan.hashes_in_flight() == 4 * 56 * 28);
    CHECK(groups_in(plan) == 14 * 28);
    CHECK(plan_with(rtx3060, "cn-lite/1", R"({"device": 0, "worksize": 8})").settings().at(0).worksize == 8);
    for (const auto& [intensity, worksize] : {std::pair{4800U, 16U}, {4808U, 8U}}) {
        const Plan pinned =
            plan_with(rtx3060, "cn-lite/1", fmt::format(R"({{"device": 0, "intensity": {}}})", intensity));
        CHECK(pinned.settings().at(0).intensity == intensity);
        CHECK(pinned.settings().at(0).worksize == worksize);
    }
}

TEST_CASE("a GeForce is planned for the memory that is free, and keeps its tuned result as that varies") {
    opencl::Description device = geforce(75, 14, 4096);
    const Algorithm& algorithm = algorithm_named("cn/r");
    device.free_mem = 3371 * mebibyte;  // What Windows leaves.
    const TuningTerms terms = make_plan(device, algorithm).tuning;
    const std::array tuned{TunedResult{tuned_key(device, algorithm),
                                       {.streams = 4, .values = {{"intensity", 448}}, .conditions = terms.conditions}}};
    for (const std::uint64_t free_mib : {4000U, 3371U, 3000U, 1000U}) {
        device.free_mem = free_mib * mebibyte;
        const Plan plan = make_plan(device, algorithm, {.tuned = tuned});
        CHECK(plan.streams.front().origin("intensity") == Origin::tuned);
        CHECK(plan_bytes(algorithm, plan) / mebibyte <= free_mib / 16 * 15 + 1);
        CHECK(planned_mib(device, "cn/r") <= free_mib / 16 * 15 + 1);
        CHECK((plan.tuning.limits == terms.limits) == (free_mib >= 3000));
    }
}

}  // namespace
}  // namespace cnocl::test
