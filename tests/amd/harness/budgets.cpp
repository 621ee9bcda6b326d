#include "tests/amd/harness/budgets.hpp"

#include <fmt/core.h>

#include <map>

namespace cnocl::test {
namespace {

/// For cn/gpu under one driver.
struct GpuBudget {
    double loop_slots;
    double million_cycles;  ///< For a whole hash.
};

/// Slots are for one wave and step.
struct Budget {
    GpuBudget driver;
    GpuBudget mesa;
    double keccak_round;
    double pico_released;  ///< What cn-pico's main loop took at commit 2bf8543. It must stay 7% below that.
};

constexpr double most_fold_passes = 1.2;

// clang-format off
const std::map<std::string, Budget> budgets{
    {"tahiti",    {{2370, 32.4}, {2720, 36.6}, 275, 308}},
    {"pitcairn",  {{2570, 34.6}, {2570, 34.6}, 275, 308}},
    {"hawaii",    {{2370, 32.3}, {2380, 32.4}, 275, 281}},
    {"polaris10", {{2570, 34.6}, {2710, 36.5}, 275, 264}},
    {"gfx900",    {{2370, 32.3}, {2710, 36.5}, 275, 267}},
    {"gfx906",    {{2380, 32.3}, {2380, 32.3}, 275, 267}},
    {"gfx1010",   {{2320, 31.4}, {2640, 35.3}, 240, 255}},
    {"gfx1030",   {{2320, 31.0}, {2320, 31.3}, 240, 257}},
    {"gfx1100",   {{1330, 18.8}, {1500, 21.3}, 240, 267}},
    {"gfx1201",   {{1330, 18.8}, {1500, 21.3}, 240, 267}},
};
// clang-format on

}  // namespace

std::vector<std::string> sampled_algorithms(const AmdCard& card) {
    if (card.division() == "mesa" && card.target != "polaris10") return {"cn/gpu", "cn-pico"};
    return {"cn/gpu", "cn-pico", "cn/r", "cn/ccx", "cn-heavy/tube"};
}

std::vector<std::string> failures_of(const Execution& execution) {
    if (!execution.fault.empty()) return {execution.fault};
    std::vector<std::string> failures;
    if (!execution.right) failures.emplace_back("the hashes are wrong");
    const auto limit = [&](const char* what, double count, double budget) {
        if (count > budget) failures.push_back(fmt::format("{}: {:g}, over the budget of {:g}", what, count, budget));
    };
    limit("bytes of scratch memory", execution.scratch_bytes(), 0);
    for (const KernelCounts* loop : {&execution.fill, &execution.mix, &execution.fold}) {
        limit("spilled registers", loop->resources.spilled_registers, 0);
    }

    limit("passes for a look-up of the fold", execution.fold_passes(), most_fold_passes);

    const Budget& budget = budgets.at(execution.target);
    if (execution.algorithm == "cn/gpu") {
        const GpuBudget& own = execution.division == "driver" ? budget.driver : budget.mesa;
        limit("slots in the main loop", execution.mix.step.slots, own.loop_slots);
        limit("million cycles for a hash", execution.cycles_per_hash() / 1e6, own.million_cycles);
        limit("barriers in the main loop", execution.mix.step.barriers, 0);
        limit("slots in a Keccak round", execution.keccak_slots().value(), budget.keccak_round);
    }
    if (execution.algorithm == "cn-pico") {
        limit("slots in the main loop", execution.mix.step.slots, 0.93 * budget.pico_released);
    }
    return failures;
}

}  // namespace cnocl::test
