#pragma once

#include <cstdint>

#include "backend/plan/plan.hpp"

/// A plan's form for a light load of blobs, whose callers wait for each answer.
namespace cnocl {

/// Half the hashes that the plan holds. From this load on, the plan itself serves better.
[[nodiscard]] std::uint64_t spread_capacity(const Plan& plan);

/// Small work-groups spread a few hashes over all compute units, so that none waits for its neighbours. Several streams
/// let a new batch start while earlier ones run. Work-groups that the config sets stay as they are.
[[nodiscard]] Plan spread(const opencl::Description& device, const Algorithm& algorithm, Plan plan);

}  // namespace cnocl
