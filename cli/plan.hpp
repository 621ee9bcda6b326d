#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "backend/plan/device_selection.hpp"

namespace cnocl::cli {

struct PlanOptions {
    bool json = false;
    bool defines = false;
    std::string algo;
    std::optional<std::filesystem::path> describe;
    DeviceChoice choice;
};

/// `cnocl plan`: shows the settings that mining would use.
void run_plan(const PlanOptions& options);

}  // namespace cnocl::cli
