#pragma once

#include <string>
#include <vector>

namespace cnocl::cli {

struct DevicesOptions {
    bool json = false;
    std::vector<std::string> devices;
};

/// `cnocl devices`: lists the OpenCL devices.
void run_devices(const DevicesOptions& options);

}  // namespace cnocl::cli
