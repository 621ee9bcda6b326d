#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "backend/plan/plan.hpp"

/// The ways in which a plan can ask less of a card that has failed it. Pure functions.
namespace cnocl {

/// The default settings, in as much memory as `tried` had. A workaround for the card's compiler stays on.
[[nodiscard]] Settings plainest(const opencl::Description& device, const Algorithm& algorithm, const Settings& tried);

/// Drops one of the GPU's features or, with none left, changes to the plainest kernel. Returns words for the kernel
/// that the plan now has, or nothing if it was the plainest already.
[[nodiscard]] std::optional<std::string> make_plainer(const opencl::Description& device, const Algorithm& algorithm,
                                                      Plan& plan);

/// Fits the plan to a card that granted only so many of its bytes, and chooses its shape again as the first plan did.
/// False if nothing can shrink: an intensity from the config is never lowered.
[[nodiscard]] bool make_smaller(const opencl::Description& device, const Algorithm& algorithm, std::uint64_t granted,
                                Plan& plan);

/// What the user can do about a plan that cannot shrink.
[[nodiscard]] std::string memory_advice(const opencl::Description& device, const Algorithm& algorithm,
                                        std::uint64_t granted, const Plan& plan);

}  // namespace cnocl
