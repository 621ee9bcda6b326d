#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "autotune/search/tuner.hpp"

/// The child's side of a trial: the only part of the tuner that touches a device.
namespace cnocl::autotune {

/// The hidden command that calls serve() with its one argument.
inline constexpr const char* child_command = "autotune-child";

/// A child's arguments for running the request's trial, and for only compiling its upcoming candidates.
[[nodiscard]] std::vector<std::string> trial_arguments(const Space& space, const TrialRequest& request);
[[nodiscard]] std::vector<std::string> build_arguments(const Space& space, const TrialRequest& request);

/// Does what the arguments ask, and prints an answer.
void serve(const std::string& argument);

/// The answer within a child's output, once it is complete. That of a build says only that it is over.
[[nodiscard]] std::optional<Trial> find_answer(std::string_view output);

}  // namespace cnocl::autotune
