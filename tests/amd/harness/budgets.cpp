#include "tests/amd/harness/budgets.hpp"

#include <fmt/core.h>

#include <map>

namespace cnocl::test {
namespace {

/// In issue slots for one wave and iteration.
struct Budget {
    double gpu_driver;  ///< cn/gpu's main loop under AMD's driver.
    double gpu_mesa;
};

// clang-format off
const std::map<std::string, Budget> budgets{
    {"tahiti",    {2898, 6178}},
    {"polaris10", {3182, 5406}},
    {"gfx900",    {2746, 5182}},
    {"gfx1030",   {2441, 4877}},
    {"gfx1100",   {1723, 4384}},
    {"gfx1201",   {1723, 4384}},
};
// clang-format on

}  // namespace

std::vector<std::string> sampled_algorithms(const AmdCard& card) {
    if (card.division() == "mesa") return {"cn/gpu", "cn-pico"};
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
    for (const LoopCounts* loop : {&execution.fill, &execution.mix, &execution.fold}) {
        limit("spilled registers", loop->resources.spilled_registers, 0);
    }
    if (execution.algorithm == "cn/gpu" && budgets.contains(execution.target)) {
        const Budget& budget = budgets.at(execution.target);
        limit("slots in the main loop", execution.mix.slots,
              execution.division == "driver" ? budget.gpu_driver : budget.gpu_mesa);
    }
    return failures;
}

}  // namespace cnocl::test
