#pragma once

#include <cmath>
#include <string>

#include "autotune/search/space.hpp"
#include "backend/plan/device_selection.hpp"

namespace cnocl::cli {

struct BenchOptions {
    std::vector<std::string> algos;
    autotune::Pins knobs;  ///< Every combination of their values is measured.
    DeviceChoice choice;
    double seconds = 10;
    double job_seconds = 0;
    unsigned job_count = 0;
    bool limit = false;
    bool json = false;

    /// Unless it was given, enough to fill the time asked for.
    [[nodiscard]] unsigned jobs() const {
        if (job_count > 0 || job_seconds == 0) return job_count;
        return static_cast<unsigned>(std::ceil(seconds / job_seconds));
    }
};

/// `cnocl bench`: measures the hash rate.
void run_bench(const BenchOptions& options);

}  // namespace cnocl::cli
