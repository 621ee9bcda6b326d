#pragma once

#include <cstdint>
#include <vector>

#include "backend/gpus/profile.hpp"
#include "backend/plan/fit.hpp"

namespace cnocl {

/// With this many work-groups on each compute unit, one more or less on some of them makes no difference.
inline constexpr std::uint32_t plenty_of_groups = 16;

/// If equal streams of automatic intensity want more than `budget` bytes, chooses their number, work-groups and
/// intensity again, so that every compute unit has the same load. Merely cutting the intensity would leave some units
/// with a work-group more than the others, and all would wait for those. Values from the config stand.
void reshape_for_memory(const opencl::Description& device, const Algorithm& algorithm, std::uint64_t budget,
                        bool may_drop_streams, std::vector<Draft>& drafts);

/// Where the profile asks for it, spreads each stream's hashes evenly over the fewest work-groups of fill and fold
/// that give every compute unit the same number. Each group holds its own tables, so more of them would take the local
/// memory that another stream's main loop needs. A tuned or configured fill_worksize stands, and gets small tables if
/// it makes more groups than that.
void spread_fill_groups(const opencl::Description& device, const Profile& profile, std::vector<Draft>& drafts);

}  // namespace cnocl
