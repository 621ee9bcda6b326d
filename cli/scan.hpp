#pragma once

#include <cstdint>
#include <string>

#include "backend/plan/device_selection.hpp"
#include "cli/job_options.hpp"

namespace cnocl::cli {

struct ScanOptions {
    JobOptions job;
    DeviceChoice choice;
    Range range;
    std::string target;
    std::uint64_t difficulty = 0;
    bool unchecked = false;
    bool json = false;
};

/// `cnocl scan`: prints the winners in a range of nonces.
void run_scan(const ScanOptions& options);

}  // namespace cnocl::cli
