#pragma once

#include <cstdint>
#include <vector>

#include "backend/plan/fit.hpp"

namespace cnocl {

/// With this many work-groups on each compute unit, one more or less on some of them makes no difference.
inline constexpr std::uint32_t plenty_of_groups = 16;

/// If equal streams of automatic intensity want more than `budget` bytes, chooses their number, work-groups and
/// intensity again, so that every compute unit has the same load. Merely cutting the intensity would leave some units
/// with a work-group more than the others, and all would wait for those. Values from the config stand.
void reshape_for_memory(const opencl::Description& device, const Algorithm& algorithm, std::uint64_t budget,
                        bool may_drop_streams, std::vector<Draft>& drafts);

}  // namespace cnocl
