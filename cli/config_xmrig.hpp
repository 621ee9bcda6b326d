#pragma once

#include <filesystem>
#include <optional>

#include "backend/plan/device_selection.hpp"

namespace cnocl::cli {

struct ConfigXmrigOptions {
    bool json = false;
    DeviceChoice choice;
    std::optional<std::filesystem::path> library;
};

/// `cnocl config xmrig`: prints the section that makes XMRig load cnocl.
void run_config_xmrig(const ConfigXmrigOptions& options);

}  // namespace cnocl::cli
