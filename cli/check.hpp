#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "backend/plan/device_selection.hpp"

namespace cnocl::cli {

struct CheckOptions {
    DeviceChoice choice;
    std::vector<std::string> algorithms;
    std::uint32_t seconds = 0;
    bool json = false;
};

/// `cnocl check`: finds out whether each card computes correctly.
void run_check(const CheckOptions& options);

}  // namespace cnocl::cli
