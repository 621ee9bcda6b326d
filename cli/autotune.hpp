#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "autotune/children/tune_cards.hpp"
#include "backend/plan/device_selection.hpp"

namespace cnocl::cli {

struct AutotuneOptions {
    std::vector<std::string> algos;
    autotune::Options tuning;
    std::filesystem::path report;
    DeviceChoice choice;
    bool json = false;
};

/// `cnocl autotune`: finds and saves each card's best settings.
void run_autotune(const AutotuneOptions& options);

}  // namespace cnocl::cli
