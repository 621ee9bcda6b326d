#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "backend/config/config.hpp"
#include "backend/plan/stream_plan.hpp"

namespace cnocl {

/// A stream that has yet to be fitted to its device. Values from the config stand; all others give way.
struct Draft {
    StreamPlan stream;
    ConfigEntry entry;  ///< Empty where the config has none.
};

/// Shrinks work-groups and tables until find_misfit() passes, and makes an intensity from the config a multiple of the
/// worksize. Throws Error: bad_input if the config is in the way, otherwise unsupported.
void fit_groups(const opencl::Description& device, const Algorithm& algorithm, Draft& draft,
                std::vector<std::string>& notes);

/// Throws Error (bad_input), naming the largest intensity that fits, if those from the config need too much memory.
void check_memory(const opencl::Description& device, const Algorithm& algorithm, const std::vector<Draft>& drafts);

/// Cuts the other intensities, so that all streams together take at most `budget` bytes, or as little over it as
/// the config allows. If that leaves more work-groups than the compute units hold, makes them wider, so that none has
/// to wait. Throws Error if there is no room for one hash in each stream.
void share_memory(const opencl::Description& device, const Algorithm& algorithm, std::uint64_t budget,
                  std::vector<Draft>& drafts);

}  // namespace cnocl
