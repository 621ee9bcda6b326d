#pragma once

#include <CLI/CLI.hpp>
#include <cstdint>
#include <functional>
#include <string>

#include "backend/plan/device_selection.hpp"

namespace cnocl::cli {

/// Each command's file defines one of these. main() calls `declare`, which adds the command, its options and its
/// callback. A callback fails by throwing Error.
class Registration {
public:
    using Declare = void (*)(CLI::App& app);

    /// `position` orders the commands in --help.
    Registration(int position, Declare declare) noexcept;

    static void declare_all(CLI::App& app);
};

/// A command with an example in its help, and the --json flag.
CLI::App& add_command(CLI::App& parent, const std::string& name, const std::string& help, const std::string& example,
                      bool& json);

/// --device and --config.
void add_device_options(CLI::App& command, DeviceChoice& choice);

/// For `->transform(...)` on whole-number options: decimal or 0x hex, within bounds. CLI11 alone reads 010 as octal.
[[nodiscard]] CLI::Validator whole_number(std::uint64_t least, std::uint64_t most);

}  // namespace cnocl::cli
