#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "backend/plan/device_selection.hpp"
#include "cli/output.hpp"

namespace cnocl::cli {

struct ReportOptions {
    DeviceChoice choice;
    std::vector<std::string> algorithms;
    std::uint32_t seconds = 10;
    OutputFile output{"cnocl-report.json"};
    bool json = false;
};

/// `cnocl report`: writes one file with all that is needed to fix a fault, or to make a profile for the cards.
void run_report(const ReportOptions& options);

}  // namespace cnocl::cli
