#include "tests/amd/harness/budgets.hpp"

#include <fmt/core.h>

#include <map>

namespace cnocl::test {
namespace {

/// In issue slots for one wave and step.
struct Budget {
    double gpu_driver;  ///< cn/gpu's main loop, under AMD's driver.
    double gpu_mesa;
    double keccak_round;
    double pico_released;  ///< What cn-pico's main loop took at commit 2bf8543. It must stay 7% below that.
};

// clang-format off
const std::map<std::string, Budget> budgets{
    {"tahiti",    {2380, 3000, 355, 308}},
    {"pitcairn",  {2570, 3000, 355, 308}},
    {"hawaii",    {2380, 3000, 355, 281}},
    {"polaris10", {2570, 3000, 355, 264}},
    {"gfx900",    {2380, 2960, 355, 267}},
    {"gfx906",    {2380, 2960, 355, 267}},
    {"gfx1010",   {2320, 2960, 285, 255}},
    {"gfx1030",   {2320, 2320, 285, 257}},
    {"gfx1100",   {1500, 1630, 285, 267}},
    {"gfx1201",   {1500, 1630, 285, 267}},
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

    const Budget& budget = budgets.at(execution.target);
    if (execution.algorithm == "cn/gpu") {
        limit("slots in the main loop", execution.mix.step.slots,
              execution.division == "driver" ? budget.gpu_driver : budget.gpu_mesa);
        limit("barriers in the main loop", execution.mix.step.barriers, 0);
        limit("slots in a Keccak round", execution.keccak_slots().value(), budget.keccak_round);
    }
    if (execution.algorithm == "cn-pico") {
        limit("slots in the main loop", execution.mix.step.slots, 0.93 * budget.pico_released);
    }
    return failures;
}

}  // namespace cnocl::test
