#pragma once

#include <string>
#include <vector>

#include "tests/amd/harness/execution.hpp"

namespace cnocl::test {

/// One algorithm for each row of the profiles and each kind of arithmetic in the main loop. Under Mesa, whose source
/// differs little, all chips but one get only the two algorithms that have budgets.
[[nodiscard]] std::vector<std::string> sampled_algorithms(const AmdCard& card);

/// A sentence for each thing that is wrong: a fault, a wrong hash, scratch memory or a count over its budget.
[[nodiscard]] std::vector<std::string> failures_of(const Execution& execution);

}  // namespace cnocl::test
