#pragma once

#include "backend/plan/device_selection.hpp"
#include "cli/job_options.hpp"

namespace cnocl::cli {

struct HashOptions {
    JobOptions job;
    DeviceChoice choice;
    std::optional<std::filesystem::path> file;  ///< Of many blobs; "-" is standard input.
    bool has_blob = false;
    bool cpu = false;
    bool unchecked = false;
    bool json = false;
};

/// `cnocl hash`: hashes one blob, or each line of a file.
void run_hash(const HashOptions& options);

}  // namespace cnocl::cli
