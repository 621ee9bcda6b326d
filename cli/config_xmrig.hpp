#pragma once

#include <filesystem>
#include <optional>

#include "backend/plan/device_selection.hpp"
#include "cli/output.hpp"

namespace cnocl::cli {

struct ConfigXmrigOptions {
    bool json = false;
    DeviceChoice choice;
    std::optional<std::filesystem::path> library;
    OutputFile output;
};

/// The absolute path of the given library, or else of the one that was installed with this command. Throws Error.
[[nodiscard]] std::filesystem::path find_library(const std::optional<std::filesystem::path>& given);

/// `cnocl config xmrig`: prints the section that makes XMRig load cnocl.
void run_config_xmrig(const ConfigXmrigOptions& options);

}  // namespace cnocl::cli
