#pragma once

#include <vector>

#include "backend/reference/instruction_set.hpp"

namespace cnocl::reference {

/// Those that this processor has.
[[nodiscard]] inline std::vector<InstructionSet> supported_sets() {
    std::vector<InstructionSet> sets;
    for (int i = 0; i <= static_cast<int>(best_instruction_set()); ++i) sets.push_back(static_cast<InstructionSet>(i));
    return sets;
}

}  // namespace cnocl::reference
