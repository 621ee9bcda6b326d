#pragma once

#include "backend/plan/device_selection.hpp"
#include "cli/job_options.hpp"

namespace cnocl::cli {

struct HashOptions {
    JobOptions job;
    DeviceChoice choice;
    bool cpu = false;
    bool json = false;
};

/// `cnocl hash`: hashes one blob.
void run_hash(const HashOptions& options);

}  // namespace cnocl::cli
