#pragma once

namespace cnocl::cli {

/// Reads the arguments and runs the command that they name, which fails by throwing.
/// Returns false if the arguments are wrong, after printing why.
[[nodiscard]] bool run_command_line(int argc, char** argv);

}  // namespace cnocl::cli
